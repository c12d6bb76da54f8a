//! A Modbus client that never mistakes one request's reply for another's.

mod error;
mod link;
mod rtu;
mod transport;
mod words;

pub use error::LinkError;
pub use link::Link;
pub use transport::{Connection, Transport};
pub use words::{Registers, join, split};

#[cfg(test)]
mod tests;
