#![no_main]

use sdo_promises::{Input, flows};

libfuzzer_sys::fuzz_target!(|data: &[u8]| flows(&mut Input::new(data)));
