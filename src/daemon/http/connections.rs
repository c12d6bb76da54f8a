//! Accepts connections, and keeps their number within what the process may open.
//!
//! A new connection may carry a stop, so it is always accepted. At the cap, an old one makes way.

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

/// The most HTTP connections, and also the most WebSockets.
const MAX_CONNECTIONS: u64 = 256;
const MIN_CONNECTIONS: u64 = 4;
/// For the recording, the devices and the daemon's own use.
const RESERVED_DESCRIPTORS: u64 = 128;
/// Connections that may wait to be accepted. One that finds no room tries again only after a second.
const BACKLOG: i32 = 2048;
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// Bounds what the kernel holds for a client that does not read, and the same for the server.
const BUFFER_BYTES: usize = 256 * 1024;

/// One permit for each WebSocket that may be open. A connection that becomes one is no longer counted here.
pub type WebSocketSlots = Arc<Semaphore>;

/// What a connection is doing. Clones share it.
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
    /// The daemon waits for the client, to send or to read.
    pub fn set_idle(&self) {
        self.0.send_replace(Phase::default());
    }

    /// The client waits for the daemon.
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

/// Serves on the present runtime.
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
        // An error means that descriptors have run out all the same.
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
                open.push((activity.clone(), tokio::spawn(converse(stream, router.clone(), activity))));
            }
            Err(_) => sleep(ACCEPT_RETRY_INTERVAL).await,
        }
    }
}

/// The connection that has been idle longest. A busy one goes only if busy ones fill over three quarters
/// of the places, where newcomers would otherwise evict each other before their requests are read.
fn next_to_evict(phases: &[Phase]) -> Option<usize> {
    let evicts_busy = 4 * phases.iter().filter(|phase| phase.is_busy).count() > 3 * phases.len();
    (0..phases.len())
        .filter(|&index| phases[index].is_busy == evicts_busy)
        .min_by_key(|&index| phases[index].since)
}

async fn converse(stream: TcpStream, router: Router, activity: ConnectionUse) {
    let _ = stream.set_nodelay(true);
    let _ = SockRef::from(&stream).set_send_buffer_size(BUFFER_BYTES);
    let (router, socket) = (TowerToHyperService::new(router), SharedSocket::new(stream));
    let service = service_fn(|mut request: hyper::Request<_>| {
        let activity = activity.clone();
        activity.set_busy();
        request.extensions_mut().insert(activity.clone());
        request.extensions_mut().insert(socket.clone());
        // Hyper drops a request unstarted if its client has gone, but a stop must count even then.
        let mut pending = Box::pin(router.call(request));
        let ready = pending.as_mut().now_or_never();
        async move {
            let response = if let Some(response) = ready { response } else { pending.await }?;
            activity.set_idle();
            Ok::<_, Infallible>(response.map(|body| match body.size_hint().exact() {
                Some(_) => body,
                // Each piece that a download takes restarts its idle time.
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
