//! The blocking driver of sdo, on ureq.
