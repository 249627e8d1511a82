#![no_main]

use sdo_promises::{Input, decompress};

libfuzzer_sys::fuzz_target!(|data: &[u8]| decompress(&mut Input::new(data)));
