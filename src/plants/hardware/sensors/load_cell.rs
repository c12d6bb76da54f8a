//! The load cell's driver.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use firmware_protocol::board;
use firmware_protocol::lines::LineSplitter;
use firmware_protocol::load::Reading;
use rtrb::Producer;
use tokio::time::MissedTickBehavior;

use super::error::LoadError;
use super::order::FrameOrder;
use super::port::{MAX_DATAGRAM_BYTES, SensorPort};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::health::{MAX_QUOTED_BYTES, quote};
use crate::plants::hardware::plan::{Calibration, LoadFormat, LoadStream};
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::worker::Driver;
use crate::signals::{Device, Load, LoadSample, Stamped};

/// An instrument that streams on request is sent the request again after this long without a value.
const RESTART_STREAM_S: f64 = 0.5;
/// The start-up time allowed after opening the port, which resets an Arduino. `AFTER_BANNER_S` is the time
/// from a sketch's banner to its first reading. Both add to the wait that every device gets.
const BOOT_S: f64 = 2.0;
const AFTER_BANNER_S: f64 = 6.0;
/// The STX character. Indicators that end a reading with a control character often begin it with this one.
const START_OF_TEXT: u8 = 2;

pub struct LoadCell {
    plan: LoadStream,
    outlet: LoadOutlet,
    lines: LineSplitter,
    board: board::Decoder,
    order: FrameOrder,
}

impl LoadCell {
    pub fn new(plan: LoadStream, outlet: LoadOutlet) -> Self {
        Self {
            plan,
            outlet,
            lines: LineSplitter::new(),
            board: board::Decoder::new(),
            order: FrameOrder::default(),
        }
    }

    async fn listen(&mut self) -> Result<Infallible, PortError> {
        let mut port = SensorPort::open(&self.plan.source).await?;
        if !port.is_datagrams() {
            self.lines.skip_line();
            self.outlet.expect_start_within(BOOT_S);
        }
        // This comes last, because whoever it wakes asks at once whether the cell is starting up.
        self.outlet.context.set_connection(Device::LoadCell, None);
        let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
        let every = |period_s: f64| {
            let mut ticks = tokio::time::interval(Duration::from_secs_f64(period_s));
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            ticks
        };
        let (mut starts, mut polls) =
            (every(RESTART_STREAM_S.max(3.0 * self.plan.period_s)), every(self.plan.period_s));
        let mut is_streaming = false;
        loop {
            tokio::select! {
                bytes = port.receive(&mut buffer) => {
                    let readings = self.decode(bytes?, port.is_datagrams());
                    is_streaming |= readings.iter().any(|reading| matches!(reading, Reading::Value(_)));
                    self.outlet.deliver(&readings);
                }
                _ = starts.tick(), if self.plan.start.is_some() => {
                    if !std::mem::take(&mut is_streaming) {
                        port.request(self.plan.start.as_deref().unwrap_or_default(), None).await;
                    }
                }
                _ = polls.tick(), if self.plan.poll.is_some() => {
                    port.request(self.plan.poll.as_deref().unwrap_or_default(), None).await;
                }
            }
        }
    }

    fn decode(&mut self, bytes: &[u8], is_datagram: bool) -> Vec<Reading> {
        let mut readings = Vec::new();
        let ends_line = is_datagram && !matches!(self.plan.format, LoadFormat::Framed);
        let bytes: Vec<_> = match self.plan.terminator {
            Some(end) => {
                let kept = bytes.iter().filter(|&&byte| byte == end || byte != START_OF_TEXT);
                kept.map(|&byte| if byte == end { b'\n' } else { byte }).collect()
            }
            None => bytes.to_vec(),
        };
        if !is_datagram && !matches!(self.plan.format, LoadFormat::Framed) {
            self.note_unended(&bytes);
        }
        for byte in bytes.into_iter().chain(ends_line.then_some(b'\n')) {
            match self.push(byte) {
                Some(Ok(reading)) => readings.push(reading),
                Some(Err(why)) => self.outlet.context.reject(Device::LoadCell, why),
                None => {}
            }
        }
        readings
    }

    /// Keeps the start of an unterminated line, so that a diagnosis can show that bytes are arriving.
    fn note_unended(&self, bytes: &[u8]) {
        let mut table = self.outlet.context.table();
        let unended = &mut table.health(Device::LoadCell).unended;
        for &byte in bytes {
            match byte {
                b'\r' | b'\n' => unended.clear(),
                _ => unended.extend((unended.len() <= MAX_QUOTED_BYTES).then_some(byte)),
            }
        }
    }

    fn push(&mut self, byte: u8) -> Option<Result<Reading, LoadError>> {
        let decode: &dyn Fn(&[u8]) -> Reading = match &self.plan.format {
            LoadFormat::Text(text) => &|line| text.format().decode(line),
            LoadFormat::Preset(preset) => &|line| preset.decode(line),
            LoadFormat::Framed => {
                let frame = match self.board.push(byte)? {
                    Ok(frame) => frame,
                    Err(error) => return Some(Err(LoadError::Stream(error))),
                };
                let reading = frame.message.load()?;
                if reading == Reading::Banner {
                    self.order = FrameOrder::default();
                }
                let is_new = self.order.accepts(frame.sequence.into(), 16, self.outlet.context.clock.now_s());
                return Some(is_new.then_some(reading).ok_or(LoadError::NotNew(frame.sequence)));
            }
        };
        Some(self.lines.push(byte)?.map_err(LoadError::Stream).and_then(|line| match decode(line) {
            Reading::Unreadable
                if line.iter().all(|byte| byte.is_ascii_graphic() || b" \t".contains(byte)) =>
            {
                Err(LoadError::NotAReading(quote(line)))
            }
            Reading::Unreadable => Err(LoadError::Garbled(quote(line))),
            reading => Ok(reading),
        }))
    }
}

impl Driver for LoadCell {
    async fn run(&mut self) -> PortError {
        let Err(trouble) = self.listen().await;
        trouble
    }

    fn ended(&mut self, trouble: PortError) {
        self.outlet.context.set_connection(Device::LoadCell, Some(&trouble));
    }
}

/// Calibrates and timestamps readings, and queues them for the cycle.
pub struct LoadOutlet {
    pub context: Arc<DriverContext>,
    pub calibration: Calibration,
    /// Whether counts without a scale are allowed, for diagnosis and calibration.
    pub allows_raw: bool,
    pub period_s: f64,
    pub samples: Producer<LoadSample>,
}

impl LoadOutlet {
    /// Delivers readings that arrived together. An adapter buffers lines, so their timestamps are spread over
    /// the preceding time.
    pub fn deliver(&mut self, readings: &[Reading]) {
        let now_s = self.context.clock.now_s();
        let last_s = self.context.table().health(Device::LoadCell).last_s.unwrap_or(f64::MIN);
        let spacing_s = self.period_s.min((now_s - last_s) / readings.len() as f64);
        for (later, &reading) in (0..readings.len()).rev().zip(readings) {
            let Some((value, trouble)) = self.interpret(reading) else { continue };
            // A full queue means that nothing is reading it.
            let _ = self.samples.push(Stamped { at_s: now_s - later as f64 * spacing_s, value });
            let mut table = self.context.table();
            let health = table.health(Device::LoadCell);
            health.heard(now_s);
            health.trouble = trouble.map(str::to_owned);
        }
    }

    fn expect_start_within(&self, wait_s: f64) {
        self.context.table().health(Device::LoadCell).starting_until_s = self.context.clock.now_s() + wait_s;
    }

    fn interpret(&self, reading: Reading) -> Option<(Load, Option<&'static str>)> {
        let context = &self.context;
        if reading == Reading::Banner {
            self.expect_start_within(AFTER_BANNER_S);
        }
        // Opening the port resets many boards, so a banner before arming does not count as a restart.
        if reading == Reading::Banner && context.armed.load(Relaxed) {
            context.tare_spoilt.store(true, Relaxed);
            context.worth_saving.notify_one();
        }
        if context.tare_spoilt.load(Relaxed) {
            return Some((
                Load::Restarted,
                Some("it restarted, perhaps under load; run `tiptilt calibrate load-cell`"),
            ));
        }
        match reading {
            Reading::Value(sample) => {
                let is_raw = !self.calibration.gives_newtons_for(sample.unit);
                if is_raw && !self.allows_raw {
                    context.reject(Device::LoadCell, LoadError::NoScale);
                    return None;
                }
                let mut table = context.table();
                let health = table.health(Device::LoadCell);
                (health.is_raw, health.resolution) = (is_raw, Some(self.calibration.resolution_n(sample)));
                let tension_n = self.calibration.tension_n(sample);
                Some((if tension_n.is_finite() { Load::TensionN(tension_n) } else { Load::NotFinite }, None))
            }
            Reading::Overload => Some((Load::Overload, Some("it reports an overload; unload it"))),
            Reading::InstrumentError => {
                Some((Load::Overload, Some("it reports an error; check the cell's wiring")))
            }
            Reading::NotFinite => {
                Some((Load::NotFinite, Some("it prints no number; check its own calibration")))
            }
            _ => None,
        }
    }
}
