//! Waits for a sensor's raw reading to settle.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use super::error::{CalibrationError, Implausible};
use super::statistics::{median, rms};
use crate::plants::Clock;
use crate::plants::hardware::{Access, Hardware, OpenError};
use crate::settings::Bench;
use crate::signals::{Device, Load, Plant, Readings, Stamped, Vec2};

const LOOK_EVERY: Duration = Duration::from_millis(5);
const WINDOW_S: f64 = 1.0;
/// The fewest samples in a window. With fewer, a steady drift could be mistaken for noise.
const MIN_SAMPLES: usize = 24;
/// The timeout for a silent sensor, not counting the wait for a load cell that is still starting up.
const SILENT_AFTER_S: f64 = 5.0;
/// The largest spread of a steady reading, relative to the step between samples. An instrument's own filter
/// makes its noise wander further than one step.
const SPREAD_IN_STEPS: f64 = 5.0;
const CHANGE_IN_SPREADS: f64 = 8.0;
/// How much the floater may move while a hand or a rail holds it.
const STILL_M: f64 = 3e-4;

/// A settled reading. A load cell's value is in x.
#[derive(Debug, Clone, Copy)]
pub struct SteadyReading {
    pub value: Vec2,
    /// The standard deviation of one sample, but no less than the sensor's resolution.
    pub spread: f64,
}

impl SteadyReading {
    /// The samples' mean, or `None` if they vary by more than both `floor` and what their noise explains.
    pub(super) fn of(samples: &[Vec2], floor: f64) -> Option<Self> {
        let value = samples.iter().sum::<Vec2>() / samples.len() as f64;
        let spread = rms(samples.iter().map(|sample| (sample - value).norm()));
        let step = median(samples.windows(2).map(|pair| (pair[1] - pair[0]).norm()))?;
        (spread <= floor.max(SPREAD_IN_STEPS * step)).then_some(Self { value, spread: spread.max(floor) })
    }

    fn differs_from(&self, other: &Self) -> bool {
        (self.value - other.value).norm() > CHANGE_IN_SPREADS * self.spread.max(other.spread)
    }
}

/// The camera or the load cell, without its calibration.
pub struct RawSensor {
    hardware: Hardware,
    clock: Clock,
    device: Device,
}

impl RawSensor {
    /// Opens the sensor and takes the bench's lock, without moving anything.
    pub fn open(device: Device, bench: &Bench, bench_path: &Path) -> Result<Self, OpenError> {
        let mut raw = bench.clone();
        let (camera, cell) = (&mut raw.camera, &mut raw.load_cell);
        (camera.mirror, camera.scale, camera.rotation_deg, camera.offset_m) = (None, None, None, None);
        (cell.tare, cell.scale) = (None, None);
        camera.protocol.take_if(|_| device != Device::Camera);
        cell.protocol.take_if(|_| device != Device::LoadCell);
        let clock = Clock::start();
        Ok(Self {
            hardware: Hardware::open_for(Access::Observe, &raw, Some(bench_path), clock)?,
            clock,
            device,
        })
    }

    pub fn reads_counts(&self) -> bool {
        self.hardware.health(self.device).is_raw
    }

    /// Waits for the first steady reading that differs from the one `before`.
    pub fn read(
        &mut self,
        before: Option<&SteadyReading>,
        wait_s: f64,
    ) -> Result<SteadyReading, CalibrationError> {
        let device = self.device;
        self.hardware.await_start_up();
        self.take();
        let started_s = self.clock.now_s();
        let (mut window, mut heard_s) = (VecDeque::new(), started_s);
        loop {
            std::thread::sleep(LOOK_EVERY);
            window.extend(self.take());
            let now_s = self.clock.now_s();
            heard_s = window.back().map_or(heard_s, |sample| sample.at_s);
            // A hand may hide the floater for a while, so wait longer for a sensor that has already been
            // heard.
            let timeout_s = if window.is_empty() && before.is_none() { SILENT_AFTER_S } else { wait_s };
            if now_s - heard_s > timeout_s.max(SILENT_AFTER_S) {
                let why = self.hardware.diagnose(device).unwrap_or_default();
                return Err(CalibrationError::Silent(device, why));
            }
            let mut is_full = false;
            while window.len() > MIN_SAMPLES && window[1].at_s < heard_s - WINDOW_S {
                is_full = window.pop_front().is_some();
            }
            if !is_full {
                continue;
            }
            let samples: Vec<_> = window.iter().map(|sample| sample.value).collect();
            let what = match SteadyReading::of(&samples, self.floor()) {
                Some(steady) if before.is_none_or(|before| steady.differs_from(before)) => return Ok(steady),
                Some(_) => Implausible::Unchanged { device, wait_s },
                None => Implausible::Unsteady { device, wait_s },
            };
            if now_s - started_s > wait_s {
                return Err(what.into());
            }
        }
    }

    fn floor(&self) -> f64 {
        match self.device {
            Device::Camera => STILL_M,
            device => self.hardware.health(device).resolution.unwrap_or(0.0),
        }
    }

    fn take(&mut self) -> Vec<Stamped<Vec2>> {
        let mut readings = Readings::default();
        self.hardware.sense(self.clock.now_s(), &mut readings);
        let pose = readings.pose.and_then(|sample| Some((sample.at_s, sample.value?.position_m())));
        let loads = readings.loads.iter().filter_map(|sample| match sample.value {
            Load::TensionN(reading) => Some((sample.at_s, Vec2::x() * reading)),
            _ => None,
        });
        loads.chain(pose).map(|(at_s, value)| Stamped { at_s, value }).collect()
    }
}
