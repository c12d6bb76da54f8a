//! The daemon: an HTTP and WebSocket API, and the console's files.
//!
//! ```text
//!  clients ─► http ─► orders ─► keeper ─► session: idle, manual or scenario ─► runtime's loop
//!              │ ▲                                                               ▲      │
//!              │ └──────────────── hub: view, frames ◄──────── watcher ◄─────────┼──────┘
//!              └────────────────── hub: stop ────────────────────────────────────┘
//! ```
//!
//! The keeper takes one order at a time and may be slow, since it designs gains. A stop goes past it.

pub mod api;
mod client;
mod http;
mod hub;
mod keeper;
mod lease;
mod runs;
mod url_file;
mod view;
mod watcher;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

pub use client::{Client, ClientError};
pub use http::AccessPolicy;

use crate::session::runtime::Interrupts;
use crate::session::{Options, RunError};
use crate::settings::Layers;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";
/// Orders that may wait for the keeper.
const MAX_WAITING_ORDERS: usize = 64;

pub struct Config {
    pub layers: Layers,
    pub options: Options,
    pub runs_dir: PathBuf,
    pub min_free_bytes: u64,
    pub part_limit_bytes: u64,
    pub plotjuggler: Option<SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("{0}")]
    BadInput(String),
    /// A device cannot be reached, or the loop broke down.
    #[error("{0}")]
    Fault(String),
}

impl From<RunError> for ServeError {
    fn from(error: RunError) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<std::io::Error> for ServeError {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(format!("cannot serve: {error}"))
    }
}

/// Serves until `interrupts` ask for a stop and the bench has stopped. `ready` gets the console's URL.
pub fn serve(
    config: Config,
    listener: TcpListener,
    policy: AccessPolicy,
    interrupts: &Interrupts,
    ready: impl FnOnce(&str),
) -> Result<(), ServeError> {
    let url = url_of(listener.local_addr()?);
    let (orders, inbox) = mpsc::sync_channel(MAX_WAITING_ORDERS);
    let hub = Arc::new(hub::Hub::new(&config, interrupts, orders)?);
    let keeper = keeper::Keeper::open(config, hub.clone(), &url)?;
    let runtime = http::start(listener, policy, hub)?;
    ready(&url);
    let result = keeper.serve(&inbox);
    runtime.shutdown_background();
    result
}

/// As seen from this machine.
fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => std::net::Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => std::net::Ipv6Addr::LOCALHOST.into(),
        });
    }
    format!("http://{address}")
}
