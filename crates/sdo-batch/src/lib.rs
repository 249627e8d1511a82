//! Resumable batches of paid scrapes, stored in SQLite.
