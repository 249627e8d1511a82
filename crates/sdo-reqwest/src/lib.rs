//! The async driver of sdo, on reqwest and tokio.
