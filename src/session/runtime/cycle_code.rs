//! Prefetches the cycle's machine code. It is built only for x86-64, and only if the linker accepts
//! `cycle_code.ld`.
//!
//! While the cycle's thread sleeps, other work may evict its code from the processor's caches. Running that
//! code then fetches one line from memory after another, whereas prefetching fetches many at once.
#![expect(unsafe_code, reason = "it uses addresses, but never what is at them")]

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ops::Range;

const CACHE_LINE_BYTES: usize = 64;

/// Starts to load the functions that the linker script lists into the caches.
pub fn prefetch() {
    for address in addresses().step_by(CACHE_LINE_BYTES) {
        // SAFETY: every x86-64 processor has this instruction, and it is harmless at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) };
    }
}

fn addresses() -> Range<usize> {
    unsafe extern "C" {
        static cycle_code_start: u8;
        static cycle_code_end: u8;
    }
    (&raw const cycle_code_start).addr()..(&raw const cycle_code_end).addr()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::controller::cycle::Cycle;
    use crate::plants::hardware::Hardware;
    use crate::signals::Plant;

    #[test]
    fn the_section_holds_what_every_cycle_runs_and_not_its_setting_up() {
        let holds = |function: *const ()| addresses().contains(&function.addr());
        assert!(holds(Cycle::tick as _) && holds(Hardware::sense as _) && holds(Hardware::actuate as _));
        assert!(!holds(Cycle::new as _));
    }
}
