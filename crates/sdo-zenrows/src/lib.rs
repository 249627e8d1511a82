//! A sans-IO ZenRows client for sdo's drivers.
