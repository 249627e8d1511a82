//! A sans-IO GoFetch client for sdo's drivers.
