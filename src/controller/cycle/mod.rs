//! One tick: estimate, supervise, control, limit. Pure.
//!
//! The cycle reads no clock, does no I/O, takes no lock and allocates nothing, and it cannot tell
//! which plant it drives. Exact replay and seeded fault tests depend on that.
//!
//! After a sleep the processor's caches may be cold, and the compute time is then mostly that of fetching
//! code. So the runtime prefetches the functions that `cycle_code.ld` lists. To keep that list short, parts of
//! the tick are `#[inline(always)]`, and large functions that only some cycles run are `#[inline(never)]` or
//! `#[cold]`. Sines and exponentials from the `libm` crate are prefetched too, unlike the C library's.

mod arming;
mod compensation;
mod context;
mod despin;
mod exchange;
mod monitors;
mod payloads;
mod phase;
mod row;
mod stop;
#[cfg(test)]
mod tests;
mod tick;

pub use tick::Cycle;
