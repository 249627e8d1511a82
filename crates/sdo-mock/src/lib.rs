//! A test kit for sdo: a scripted transport, a fake clock, record and replay, and a sandbox gateway.
