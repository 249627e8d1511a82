#![no_main]

use sdo_promises::{Input, extract};

libfuzzer_sys::fuzz_target!(|data: &[u8]| extract(&mut Input::new(data)));
