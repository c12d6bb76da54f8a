#![no_main]

use firmware_protocol_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::thrust(bytes));
