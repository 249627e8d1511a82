#![no_main]

use sdo_promises::{Input, json};

libfuzzer_sys::fuzz_target!(|data: &[u8]| json(&mut Input::new(data)));
