//! The link to the user's own control law, which lasts for one run.
//!
//! ```text
//!  Engine ─ LawPort ─┬─ in lockstep, directly ──────┬─ Conversation ─┬─ Program   standard streams
//!                    └─ in real time, by a thread ──┘                └─ Peer      UDP
//! ```

mod channels;
mod conversation;
mod error;
mod link;
mod peer;
mod program;
mod protocol;
mod transport;

pub use error::StartError;
pub use link::{LawLink, LawRun};
