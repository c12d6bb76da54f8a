//! The table's measured frequency response, from the legs' command to the floater's acceleration as the
//! camera sees it.
//!
//! A run moves the floater sinusoidally along one axis and then the other, at each of several frequencies.
//! The loop drives both legs meanwhile, so the two sines at a frequency are solved together for the full 2 ×
//! 2 response.

mod page;
mod response;
mod sines;

pub use page::page;
pub use response::Bode;
pub use sines::SineRun;
