#![no_main]

use sdo_promises::{Input, batch_input};

libfuzzer_sys::fuzz_target!(|data: &[u8]| batch_input(&mut Input::new(data)));
