#![no_main]

use sdo_promises::{Input, text};

libfuzzer_sys::fuzz_target!(|data: &[u8]| text(&mut Input::new(data)));
