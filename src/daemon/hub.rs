//! Where the server's threads meet. No lock here is held for more than a copy, and the cycle takes none.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::ws::Utf8Bytes;
use tokio::sync::{broadcast, oneshot};

use super::Config;
use super::api::{ApiError, ErrorCode, Frame, Status};
use super::keeper::{Keeper, Order};
use super::lease::Lease;
use super::runs::Runs;
use super::view::View;
use crate::plants::Clock;
use crate::plants::hardware::locked;
use crate::session::runtime::Interrupts;
use crate::signals::{Mode, State};

/// How far a client may fall behind before it loses frames. All clients share one copy of them.
const BACKLOG_FRAMES: usize = 512;

#[derive(Clone)]
pub struct Broadcast {
    /// The time of a sample. Other frames are never thinned out.
    pub sample_s: Option<f64>,
    pub text: Utf8Bytes,
}

pub struct Hub {
    pub clock: Clock,
    pub runs: Runs,
    pub frames: broadcast::Sender<Broadcast>,
    pub plotjuggler: Option<UdpSocket>,
    /// The process's own.
    pub interrupts: Interrupts,
    /// Shared by every order since the last stop, and by the run that one of them began. So a stop
    /// also cancels an arming that is still waiting its turn.
    permit: Mutex<Interrupts>,
    orders: SyncSender<Order>,
    view: Mutex<View>,
    lease: Mutex<Lease>,
}

impl Hub {
    pub fn new(config: &Config, interrupts: &Interrupts, orders: SyncSender<Order>) -> io::Result<Self> {
        Ok(Self {
            clock: Clock::start(),
            runs: Runs::open(&config.runs_dir)?,
            frames: broadcast::Sender::new(BACKLOG_FRAMES),
            plotjuggler: config.plotjuggler.map(udp_sender).transpose()?,
            interrupts: interrupts.clone(),
            permit: Mutex::new(interrupts.branch()),
            orders,
            view: Mutex::default(),
            lease: Mutex::default(),
        })
    }

    pub fn view(&self) -> MutexGuard<'_, View> {
        locked(&self.view)
    }

    pub fn lease(&self) -> MutexGuard<'_, Lease> {
        locked(&self.lease)
    }

    pub fn status(&self) -> Status {
        let control = self.lease().controller(self.clock.now_s());
        self.view().status(control)
    }

    /// The next cycle begins a safe stop, whatever the keeper is busy with.
    pub fn stop(&self) {
        std::mem::replace(&mut *locked(&self.permit), self.interrupts.branch()).request_stop();
    }

    pub fn emergency_stop(&self) {
        self.interrupts.request_emergency_stop();
        self.stop();
    }

    /// Waits, briefly, until the view shows a cycle that began after now.
    pub async fn await_next_cycle(&self) {
        let now_s = self.clock.now_s();
        while self.view().clock_s <= now_s && self.clock.now_s() < now_s + 1.0 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Has the keeper do `work` in its turn.
    pub async fn order<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Keeper, Interrupts) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (reply, answer) = oneshot::channel();
        let permit = locked(&self.permit).clone();
        let order: Order = Box::new(move |keeper| {
            // A client that has given up must not find the table armed later.
            if !reply.is_closed() {
                let _ = reply.send(work(keeper, permit));
            }
        });
        let unavailable = || ErrorCode::Unavailable.because("the daemon is too busy, or is shutting down");
        self.orders.try_send(order).map_err(|_| unavailable())?;
        answer.await.map_err(|_| unavailable())?
    }

    /// Lets a vanished client's control lapse, and stops a table that is left tilted with nobody in control.
    pub fn supervise_control(&self) {
        let now_s = self.clock.now_s();
        let (vanished, is_free) = {
            let mut lease = self.lease();
            (lease.expire(now_s), lease.controller(now_s).is_none())
        };
        if let Some(client) = vanished {
            self.announce("control_lost", &format!("{client} is gone, and no longer has control"));
        }
        let is_tilted_by_hand = {
            let view = self.view();
            let status = view.tick.status;
            view.setup.scenario.is_none() && (status.state, status.mode) == (State::Running, Mode::Tilt)
        };
        if is_free && is_tilted_by_hand {
            self.stop();
            tracing::warn!("nobody has control of a manual tilt: stopping safely");
        }
    }

    pub fn announce(&self, event: &str, text: &str) {
        match event {
            "fault_raised" => tracing::error!(event, "{text}"),
            _ => tracing::info!(event, "{text}"),
        }
        self.publish(&Frame::Event { clock_s: self.clock.now_s(), event, text });
    }

    pub fn publish(&self, frame: &Frame) {
        if self.frames.receiver_count() > 0 {
            let _ = self.frames.send(frame.into());
        }
    }
}

impl From<&Frame<'_>> for Broadcast {
    fn from(frame: &Frame) -> Self {
        let sample_s = if let Frame::Sample { clock_s, .. } = frame { Some(*clock_s) } else { None };
        Self { sample_s, text: serde_json::to_string(frame).unwrap_or_default().into() }
    }
}

fn udp_sender(destination: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(if destination.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
    socket.connect(destination)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
