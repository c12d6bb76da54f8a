//! The wire formats of tiptilt's sensors and thrusters: bytes to messages, and back.
//!
//! | Module | Formats |
//! |---|---|
//! | [`lines`] | Cuts a byte stream into lines |
//! | [`load`] | Load cells that print text or hold a Modbus register |
//! | [`pose`] | JSON, OptiTrack NatNet and the Vicon UDP object stream |
//! | [`board`] | tiptilt's framed protocol, for a sensor board of your own |
//! | [`thrust`] | The pulses that fire a floater's thrusters |
//!
//! Nothing here allocates, does I/O or panics on input, and every decoded number is finite. Decoders give
//! what the device said, in its own units and axes. Encoders fill the start of a buffer and return that part.
//!
//! ```
//! use firmware_protocol::lines::LineSplitter;
//! use firmware_protocol::load::{Preset, Reading, Sample, Unit};
//!
//! let mut lines = LineSplitter::new();
//! let mut readings = Vec::new();
//! for &byte in b"Starting...\r\nLoad_cell output val: 8.16\r\n" {
//!     if let Some(Ok(line)) = lines.push(byte) {
//!         readings.push(Preset::Hx711Olkal.decode(line));
//!     }
//! }
//! let sample = Sample { value: 8.16, unit: Unit::Gram, resolution: 0.01 };
//! assert_eq!(readings, [Reading::Banner, Reading::Value(sample)]);
//! ```

#![no_std]
#![warn(missing_docs)]

pub mod board;
mod bytes;
mod delimited;
mod error;
pub mod lines;
pub mod load;
pub mod pose;
pub mod thrust;

pub use error::Error;
