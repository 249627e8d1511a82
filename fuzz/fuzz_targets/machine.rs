#![no_main]

use sdo_promises::{Input, machine};

libfuzzer_sys::fuzz_target!(|data: &[u8]| machine(&mut Input::new(data)));
