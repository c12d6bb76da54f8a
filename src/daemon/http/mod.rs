//! The HTTP server. Nothing on its threads blocks, so that a stop is never delayed.

mod access;
mod connections;
mod extract;
mod files;
mod router;
mod routes;
mod socket;
mod telemetry;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use access::AccessPolicy;
use axum::middleware;
use tokio::runtime::Runtime;

use super::api::{ErrorCode, Frame};
use super::state::ServerState;

const SUPERVISION_INTERVAL: Duration = Duration::from_millis(20);
const SUPERVISIONS_PER_STATUS: usize = 10;
/// The number of threads for disk access. Each may hold a file open, even after its client has gone.
const DISK_THREADS: usize = 4;

/// Starts the server, which runs until the returned runtime is dropped.
pub fn start(
    listener: std::net::TcpListener,
    policy: AccessPolicy,
    server: Arc<ServerState>,
) -> io::Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .max_blocking_threads(DISK_THREADS)
        .thread_name("http")
        .enable_all()
        .build()?;
    let _context = runtime.enter();
    let router = routes::all()
        .fallback(files::console)
        .method_not_allowed_fallback(async || {
            ErrorCode::WrongMethod.because("this route takes another method")
        })
        .layer(middleware::from_fn_with_state(Arc::new(policy), access::enforce))
        .with_state(server.clone());
    connections::serve(listener, router)?;
    runtime.spawn(supervise(server));
    Ok(runtime)
}

async fn supervise(server: Arc<ServerState>) {
    loop {
        for _ in 0..SUPERVISIONS_PER_STATUS {
            tokio::time::sleep(SUPERVISION_INTERVAL).await;
            server.tell(None);
        }
        server.broadcaster.publish(&Frame::Status { status: &server.status() });
    }
}
