//! Forwards the loop's output to the WebSockets, PlotJuggler and the log. Any of it may be dropped.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::ws::Utf8Bytes;
use serde_json::{Map, Value, json};
use tokio::sync::broadcast;

use super::api::{Frame, ShadowStatus, Signals};
use super::event_log::EventLog;
use crate::plants::Clock;
use crate::plants::hardware::locked;
use crate::session::runtime::{CycleTiming, Sink, Stopwatch};
use crate::signals::{Entry, Row, ShadowSample, Signal, SignalTable, Tick, Timing};

/// How far a client may fall behind before it loses frames. All clients share one copy of them.
const BACKLOG_FRAMES: usize = 512;
const TIMING_INTERVAL_S: f64 = 0.2;

/// A serialized frame.
#[derive(Clone)]
pub struct Broadcast {
    /// The frame's time if it is a sample. Only samples are decimated.
    pub sample_s: Option<f64>,
    pub text: Utf8Bytes,
}

impl From<&Frame<'_>> for Broadcast {
    fn from(frame: &Frame) -> Self {
        let sample_s = if let Frame::Sample { clock_s, .. } = frame { Some(*clock_s) } else { None };
        Self { sample_s, text: serde_json::to_string(frame).unwrap_or_default().into() }
    }
}

/// The parts of the status that are computed outside the cycle's thread.
#[derive(Default, Clone)]
pub struct Observed {
    pub timing: Timing,
    pub signals: SignalTable,
    /// The latest row of signals, including those that the observer adds.
    pub row: Row,
}

pub struct Broadcaster {
    pub frames: broadcast::Sender<Broadcast>,
    clock: Clock,
    plotjuggler: Option<UdpSocket>,
    latest: Mutex<Observed>,
    log: Mutex<EventLog>,
}

impl Broadcaster {
    pub fn new(clock: Clock, plotjuggler: Option<SocketAddr>) -> io::Result<Self> {
        let plotjuggler = plotjuggler.map(udp_sender).transpose()?;
        Ok(Self {
            frames: broadcast::Sender::new(BACKLOG_FRAMES),
            clock,
            plotjuggler,
            latest: Mutex::default(),
            log: Mutex::default(),
        })
    }

    pub fn latest(&self) -> Observed {
        locked(&self.latest).clone()
    }

    pub fn log(&self) -> MutexGuard<'_, EventLog> {
        locked(&self.log)
    }

    pub fn announce(&self, event: &str, text: &str) {
        match event {
            "fault_raised" => tracing::error!(event, "{text}"),
            _ => tracing::info!(event, "{text}"),
        }
        self.log().add(event, text);
        self.publish(&Frame::Event { clock_s: self.clock.now_s(), event, text });
    }

    pub fn publish(&self, frame: &Frame) {
        if self.frames.receiver_count() > 0 {
            let _ = self.frames.send(frame.into());
        }
    }
}

/// Feeds a [`Broadcaster`] with a loop's entries.
pub struct LiveSink {
    broadcaster: Arc<Broadcaster>,
    signals: SignalTable,
    stopwatch: Stopwatch,
    next_timing_s: f64,
    was_live: bool,
}

impl LiveSink {
    pub fn new(broadcaster: Arc<Broadcaster>) -> Self {
        Self {
            broadcaster,
            signals: SignalTable::default(),
            stopwatch: Stopwatch::default(),
            next_timing_s: 0.0,
            was_live: false,
        }
    }

    fn see_tick(&mut self, tick: &Tick, timing: CycleTiming) {
        let Tick { index, clock_s, status, mut row, .. } = *tick;
        let was_live = std::mem::replace(&mut self.was_live, status.state.is_live());
        if index == 0 || (was_live && !self.was_live) {
            self.stopwatch = Stopwatch::default();
        }
        if !was_live && !self.was_live {
            row[Signal::Time] = f64::NAN;
        }
        self.stopwatch.record(tick, timing);
        locked(&self.broadcaster.latest).row = row;
        if clock_s >= self.next_timing_s {
            self.next_timing_s = clock_s + TIMING_INTERVAL_S;
            let timing = self.stopwatch.timing();
            locked(&self.broadcaster.latest).timing = timing;
        }

        let (state, mode) = (status.state, status.mode);
        let shadow = ShadowSample::read(&self.signals, &row).map(ShadowStatus::from);
        self.broadcaster.publish(&Frame::Sample {
            clock_s,
            state,
            mode,
            signals: &Signals(self.signals.clone(), row),
            shadow,
        });
        if let Some(socket) = &self.broadcaster.plotjuggler {
            let _ = socket.send(datagram(clock_s, &self.signals, &row).as_bytes());
        }
    }
}

impl Sink for LiveSink {
    fn expect_signals(&mut self, signals: &SignalTable) {
        self.signals = signals.clone();
        locked(&self.broadcaster.latest).signals = signals.clone();
    }

    fn consume(&mut self, entry: &Entry, timing: Option<CycleTiming>) {
        match entry {
            Entry::Tick(tick) => self.see_tick(tick, timing.unwrap_or_default()),
            Entry::Event { event, .. } => {
                self.broadcaster
                    .announce(json!(event)["event"].as_str().unwrap_or_default(), &event.to_string());
            }
            Entry::Injection { injection, .. } if *injection == injection.ending() => {
                self.broadcaster.announce("injection_ended", &format!("ended the injected {injection}"));
            }
            Entry::Injection { injection, .. } => {
                self.broadcaster.announce("injected", &format!("injected {injection}"));
            }
            _ => {}
        }
    }
}

fn datagram(clock_s: f64, table: &SignalTable, row: &Row) -> String {
    let signals = table.iter().filter_map(|signal| Some((signal.to_string(), row.get(signal)?)));
    let fields = [("timestamp".to_owned(), clock_s)].into_iter().chain(signals);
    Value::from(fields.map(|(name, value)| (name, value.into())).collect::<Map<_, _>>()).to_string()
}

fn udp_sender(destination: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(if destination.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
    socket.connect(destination)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
