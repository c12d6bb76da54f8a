//! The emulated load cell, which speaks each of the load cell protocols.

use std::io;

use firmware_protocol::board::{self, Message};
use firmware_protocol::load::{Reading, Sample, Unit};

use super::ports::{SensorPort, loopback_socket};
use crate::plants::hardware::plan::{LoadCellPlan, LoadFormat, Source};
use crate::plants::twin::Injections;
use crate::signals::{Device, InjectionKind, Load, LoadSample};

/// The resolution for an instrument whose own is not known.
const FINE_RESOLUTION_N: f64 = 1e-4;
const MAX_REQUEST_BYTES: usize = 256;

pub struct EmulatedLoadCell {
    plan: LoadCellPlan,
    /// The cell's port. It is `None` for a transmitter, which is read over Modbus.
    wire: Option<SensorPort>,
    pub latest: Reading,
    sequence: u16,
    requests: Vec<u8>,
    is_started: bool,
}

impl EmulatedLoadCell {
    pub fn open(plan: &LoadCellPlan) -> io::Result<Self> {
        let wire = plan.stream.as_ref().map(|stream| SensorPort::open(&stream.source, loopback_socket()?));
        Ok(Self {
            plan: plan.clone(),
            wire: wire.transpose()?,
            latest: reading(plan, Load::TensionN(0.0)),
            sequence: 0,
            requests: Vec::new(),
            is_started: false,
        })
    }

    pub fn step(&mut self, now_s: f64, samples: &[LoadSample], injections: &Injections) {
        if let Some(wire) = &mut self.wire {
            wire.set_plugged(!injections.has(InjectionKind::Unplug, Device::LoadCell));
        }
        let (is_streaming, is_asked) = self.take_requests();
        for sample in samples {
            let reading = reading(&self.plan, sample.value);
            if reading == Reading::Banner {
                self.is_started = false;
            } else {
                self.latest = reading;
            }
            if is_streaming || reading == Reading::Banner {
                self.send(now_s, reading, injections);
            }
        }
        if is_asked {
            self.send(now_s, self.latest, injections);
        }
    }

    /// Reads pending requests. Returns whether the cell is streaming, and whether it has just been polled for
    /// one reading.
    fn take_requests(&mut self) -> (bool, bool) {
        let Some(stream) = &self.plan.stream else { return (false, false) };
        if stream.start.is_none() && stream.poll.is_none() {
            return (true, false);
        }
        if let Some(SensorPort::Serial { pty: Some(pty), .. }) = &self.wire {
            self.requests.extend(pty.receive().unwrap_or_default());
        }
        let was_sent = |request: &Option<Vec<u8>>| {
            request.as_ref().is_some_and(|request| {
                self.requests.windows(request.len().max(1)).any(|sent| sent == request)
            })
        };
        let (started, is_asked) = (was_sent(&stream.start), was_sent(&stream.poll));
        if started || is_asked || self.requests.len() > MAX_REQUEST_BYTES {
            self.requests.clear();
        }
        self.is_started |= started;
        (self.is_started && stream.poll.is_none(), is_asked)
    }

    fn send(&mut self, now_s: f64, reading: Reading, injections: &Injections) {
        self.sequence = if reading == Reading::Banner { 0 } else { self.sequence.wrapping_add(1) };
        if let Some((stream, wire)) = self.plan.stream.as_ref().zip(self.wire.as_mut()) {
            let mut bytes = encode(&stream.format, reading, self.sequence, now_s);
            if let Some(terminator) = stream.terminator {
                bytes = [bytes.trim_ascii_end(), &[terminator]].concat();
            }
            wire.send(Device::LoadCell, &bytes, injections);
        }
    }
}

/// The highest sample rate that the cell's serial line can carry.
pub fn fastest_rate_hz(plan: &LoadCellPlan) -> f64 {
    let Some((stream, Source::Serial(port))) = plan.stream.as_ref().map(|stream| (stream, &stream.source))
    else {
        return f64::INFINITY;
    };
    let line = encode(&stream.format, reading(plan, Load::TensionN(1.0)), 1, 1.0);
    (1.0 / port.wire_time_s(line.len())).floor().max(1.0)
}

fn reading(plan: &LoadCellPlan, load: Load) -> Reading {
    let unit = plan.unit;
    let resolution = match (plan.stream.as_ref().map(|stream| &stream.format), unit.newtons()) {
        (Some(LoadFormat::Preset(preset)), _) => preset.defaults().resolution,
        (_, Some(newtons)) => 10_f64.powf((FINE_RESOLUTION_N / newtons).log10().floor()),
        (_, None) => 1.0,
    };
    match load {
        Load::TensionN(tension_n) => {
            Reading::Value(Sample { value: plan.calibration.value(tension_n, unit), unit, resolution })
        }
        Load::Overload => Reading::Overload,
        Load::NotFinite => Reading::NotFinite,
        Load::Restarted => Reading::Banner,
    }
}

fn encode(format: &LoadFormat, reading: Reading, sequence: u16, now_s: f64) -> Vec<u8> {
    let mut buffer = [0; 1100];
    let bytes = match format {
        LoadFormat::Text(text) => text.format().encode(reading, &mut buffer),
        LoadFormat::Preset(preset) => preset.encode(reading, &mut buffer),
        LoadFormat::Framed => {
            let message = match reading {
                Reading::Value(Sample { value, unit: Unit::Counts, .. }) => {
                    Message::Counts(value.round() as i32)
                }
                Reading::Value(sample) => {
                    Message::Newtons((sample.value * sample.unit.newtons().unwrap_or(1.0)) as f32)
                }
                Reading::Overload => Message::Overload,
                Reading::Banner => Message::Boot,
                _ => Message::SensorError,
            };
            board::encode(
                &board::Frame { sequence, time_us: (now_s * 1e6) as u64 as u32, message },
                &mut buffer,
            )
        }
    };
    bytes.unwrap_or_default().to_vec()
}
