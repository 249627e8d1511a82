#![no_main]

use sdo_promises::{Input, redact};

libfuzzer_sys::fuzz_target!(|data: &[u8]| redact(&mut Input::new(data)));
