#![no_main]

use sdo_promises::{Input, request};

libfuzzer_sys::fuzz_target!(|data: &[u8]| request(&mut Input::new(data)));
