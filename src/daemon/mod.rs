//! The daemon: an HTTP and WebSocket API, and the console's files.
//!
//! ```text
//!  clients ─► http ─► Supervisor ─► jobs ─► Executor ─► Session ─► the loop
//!              ▲          └───────────── stops ──────────────────────► │
//!              ├───────────────── status: the latest snapshot ◄────────┤
//!              └───────────────── frames: Broadcaster ◄── observer ◄───┘
//! ```

mod analysis;
pub mod api;
mod broadcast;
mod client;
mod config;
mod event_log;
pub mod executor;
mod http;
mod remedy;
mod runs;
mod serve;
pub mod state;
mod status;
pub mod supervisor;
mod url_file;

pub use client::{Client, ClientError};
pub use config::{Config, DEFAULT_ADDRESS, ServeError};
pub use http::AccessPolicy;
pub use serve::serve;
