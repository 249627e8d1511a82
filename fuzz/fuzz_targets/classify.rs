#![no_main]

use sdo_promises::{Input, classify};

libfuzzer_sys::fuzz_target!(|data: &[u8]| classify(&mut Input::new(data)));
