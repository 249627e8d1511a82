#![no_main]

use sdo_promises::{Input, schedule};

libfuzzer_sys::fuzz_target!(|data: &[u8]| schedule(&mut Input::new(data)));
