//! Accepts connections, and keeps their number within the process's descriptor limit.
//!
//! A new connection may carry a stop, so it is always accepted. At the cap, an old one is evicted.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::{Extension, Router};
use futures_util::{FutureExt, StreamExt};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::socket::SharedSocket;

/// The maximum number of HTTP connections, and separately of WebSockets.
const MAX_CONNECTIONS: u64 = 256;
const MIN_CONNECTIONS: u64 = 4;
/// The file descriptors reserved for the recording, the devices and the daemon's own use.
const RESERVED_DESCRIPTORS: u64 = 128;
/// The listen backlog. It is large because a client that finds it full retries only after a second.
const BACKLOG: i32 = 2048;
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// The size of each connection's buffers in the kernel and in the server, which bounds the cost of a client
/// that does not read.
const BUFFER_BYTES: usize = 256 * 1024;

/// One permit for each WebSocket that may be open. An upgraded connection no longer counts as an HTTP
/// connection.
pub type WebSocketSlots = Arc<Semaphore>;

/// Whether a connection is idle or busy, and since when. Clones share this state.
#[derive(Clone, Default)]
pub struct ConnectionUse(watch::Sender<Phase>);

#[derive(Clone, Copy)]
struct Phase {
    is_busy: bool,
    since: Instant,
}

impl Default for Phase {
    fn default() -> Self {
        Self { is_busy: false, since: Instant::now() }
    }
}

impl ConnectionUse {
    /// Marks the connection as idle: the daemon is waiting for the client to send or to read.
    pub fn set_idle(&self) {
        self.0.send_replace(Phase::default());
    }

    /// Marks the connection as busy: the client is waiting for the daemon.
    pub fn set_busy(&self) {
        self.0.send_replace(Phase { is_busy: true, ..Phase::default() });
    }

    fn phase(&self) -> Phase {
        *self.0.borrow()
    }

    async fn timed_out(&self) {
        loop {
            match self.phase() {
                Phase { is_busy: true, .. } => sleep(IDLE_TIMEOUT).await,
                Phase { since, .. } if since.elapsed() >= IDLE_TIMEOUT => return,
                Phase { since, .. } => tokio::time::sleep_until(since + IDLE_TIMEOUT).await,
            }
        }
    }
}

/// Starts serving on the current tokio runtime.
pub fn serve(listener: std::net::TcpListener, router: Router) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    SockRef::from(&listener).listen(BACKLOG)?;
    // A WebSocket takes one descriptor, and an HTTP connection two while it downloads a file.
    let spare = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(RESERVED_DESCRIPTORS);
    let cap = (spare / 3).clamp(MIN_CONNECTIONS, MAX_CONNECTIONS) as usize;
    let router = router.layer(Extension(WebSocketSlots::new(Semaphore::new(cap))));
    tokio::spawn(accept(TcpListener::from_std(listener)?, router, cap));
    Ok(())
}

async fn accept(listener: TcpListener, router: Router, cap: usize) {
    let mut open: Vec<(ConnectionUse, JoinHandle<()>)> = Vec::new();
    loop {
        let accepted = listener.accept().await;
        open.retain(|(_, task)| !task.is_finished());
        // A failed accept means that descriptors have run out despite the cap.
        if (open.len() >= cap || accepted.is_err())
            && let Some(index) =
                next_to_evict(&open.iter().map(|(activity, _)| activity.phase()).collect::<Vec<_>>())
        {
            let (_, task) = open.swap_remove(index);
            task.abort();
            let _ = task.await;
        }
        match accepted {
            Ok((stream, _)) => {
                let activity = ConnectionUse::default();
                open.push((
                    activity.clone(),
                    tokio::spawn(serve_connection(stream, router.clone(), activity)),
                ));
            }
            Err(_) => sleep(ACCEPT_RETRY_INTERVAL).await,
        }
    }
}

/// The connection to evict, which is normally the one that has been idle longest. If over three quarters are
/// busy, it is the oldest busy one, because new connections would otherwise evict each other before their
/// requests are read.
fn next_to_evict(phases: &[Phase]) -> Option<usize> {
    let evicts_busy = 4 * phases.iter().filter(|phase| phase.is_busy).count() > 3 * phases.len();
    (0..phases.len())
        .filter(|&index| phases[index].is_busy == evicts_busy)
        .min_by_key(|&index| phases[index].since)
}

async fn serve_connection(stream: TcpStream, router: Router, activity: ConnectionUse) {
    let _ = stream.set_nodelay(true);
    let _ = SockRef::from(&stream).set_send_buffer_size(BUFFER_BYTES);
    let (router, socket) = (TowerToHyperService::new(router), SharedSocket::new(stream));
    let service = service_fn(|mut request: hyper::Request<_>| {
        let activity = activity.clone();
        activity.set_busy();
        request.extensions_mut().insert(activity.clone());
        request.extensions_mut().insert(socket.clone());
        // Poll once now: hyper drops an unstarted request if its client has gone, but a stop must still take
        // effect.
        let mut pending = Box::pin(router.call(request));
        let ready = pending.as_mut().now_or_never();
        async move {
            let response = if let Some(response) = ready { response } else { pending.await }?;
            activity.set_idle();
            Ok::<_, Infallible>(response.map(|body| match body.size_hint().exact() {
                Some(_) => body,
                // Each chunk of a download restarts the idle timer.
                None => Body::from_stream(body.into_data_stream().inspect(move |_| activity.set_idle())),
            }))
        }
    });
    let connection = http1::Builder::new()
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket.clone()), service);
    tokio::select! {
        _ = connection.with_upgrades() => {}
        () = activity.timed_out() => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_idle_is_evicted_and_a_waiting_request_only_when_such_crowd_out_the_rest() {
        let start = Instant::now();
        let oldest_first = |busy: &[bool]| {
            let phase = |(&is_busy, age_s)| Phase { is_busy, since: start + Duration::from_secs(age_s) };
            next_to_evict(&busy.iter().zip(0..).map(phase).collect::<Vec<_>>())
        };
        assert_eq!(oldest_first(&[true, true, false, false]), Some(2));
        assert_eq!(oldest_first(&[true, true, true, false]), Some(3));
        assert_eq!(oldest_first(&[false, true, true, true, true]), Some(1));
        assert_eq!(oldest_first(&[]), None);
    }
}
