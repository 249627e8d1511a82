//! What sdo's drivers share: TLS, proxies, the clock and randomness.
