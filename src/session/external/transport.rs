//! The interface of the transports that carry messages to a law and back.

use std::os::fd::AsFd;

use super::error::LawError;

/// The most bytes in a message from a law.
pub const MAX_MESSAGE_BYTES: usize = 65_536;

pub enum Received<'a> {
    Nothing,
    Message(&'a [u8]),
    /// A blank line, or a datagram from another address.
    Stray,
}

/// A non-blocking message transport. Its descriptor is readable when there may be more to receive.
pub trait Transport: AsFd + Send {
    fn send(&mut self, message: &[u8]) -> Result<(), LawError>;

    fn receive(&mut self) -> Result<Received<'_>, LawError>;

    /// Whether a message can be lost, or left over from an earlier run.
    fn is_lossy(&self) -> bool;

    /// Notes that the law has answered the hello.
    fn note_started(&mut self) {}

    /// Ends the law's run. Returns what is known of how the law ended, as text to append to an error message.
    fn close(&mut self, _has_failed: bool) -> String {
        String::new()
    }
}
