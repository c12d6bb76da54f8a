//! Starts the daemon's components, and shuts them down in order.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use super::executor::Executor;
use super::state::ServerState;
use super::{AccessPolicy, Config, ServeError, http};
use crate::session::Environment;
use crate::session::runtime::Interrupts;

/// Serves until `interrupts` ask for a stop and the bench has stopped. `ready` gets the console's URL.
pub fn serve(
    config: Config,
    listener: TcpListener,
    policy: AccessPolicy,
    interrupts: &Interrupts,
    ready: impl FnOnce(&str),
) -> Result<(), ServeError> {
    let url = url_of(listener.local_addr()?);
    let (state, jobs) = ServerState::new(&config, interrupts)?;
    let mut executor = Executor::open(config, state.clone(), Environment::new(interrupts), &url)?;
    let runtime = http::start(listener, policy, state)?;
    ready(&url);
    let result = executor.serve(&jobs);
    // Stop the server first, so that closing the session latches even the last emergency stop.
    runtime.shutdown_background();
    drop(executor);
    result
}

/// The URL at which this machine reaches `address`.
fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    format!("http://{address}")
}
