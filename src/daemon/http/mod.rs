//! The HTTP server. Nothing on its threads blocks, so that a stop is never kept waiting.

mod catalogue;
mod extract;
mod files;
mod gate;
mod routes;
mod telemetry;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, middleware};
pub use gate::Gate;
use tokio::runtime::Runtime;

use super::api::{ApiError, ErrorBody, ErrorCode, Frame};
use super::hub::Hub;

const SUPERVISION_INTERVAL: Duration = Duration::from_millis(50);
const SUPERVISIONS_PER_STATUS: usize = 4;
/// Bounds what the kernel holds for a client that does not read.
const SEND_BUFFER_BYTES: usize = 256 * 1024;

/// It serves until the runtime is dropped.
pub fn start(listener: std::net::TcpListener, gate: Gate, hub: Arc<Hub>) -> io::Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_name("http")
        .enable_all()
        .build()?;
    let _context = runtime.enter();
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| {
        let _ = stream.set_nodelay(true);
        let _ = socket2::SockRef::from(&*stream).set_send_buffer_size(SEND_BUFFER_BYTES);
    });
    let router = routes::all()
        .fallback(files::console)
        .method_not_allowed_fallback(async || {
            ErrorCode::WrongMethod.because("this route takes another method")
        })
        .layer(middleware::from_fn_with_state(Arc::new(gate), gate::guard))
        .with_state(hub.clone());
    runtime.spawn(axum::serve(listener, router).into_future());
    runtime.spawn(supervise(hub));
    Ok(runtime)
}

async fn supervise(hub: Arc<Hub>) {
    loop {
        for _ in 0..SUPERVISIONS_PER_STATUS {
            tokio::time::sleep(SUPERVISION_INTERVAL).await;
            hub.supervise_control();
        }
        hub.publish(&Frame::Status { status: &hub.status() });
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.code.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        (status, Json(ErrorBody { error: self })).into_response()
    }
}
