#![no_main]

use sdo_promises::{Input, verdict};

libfuzzer_sys::fuzz_target!(|data: &[u8]| verdict(&mut Input::new(data)));
