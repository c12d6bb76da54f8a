//! The twin as a plant: the mechanics behind drives and sensors.

use super::body::Bearing;
use super::drives::SimulatedDrives;
use super::injections::Injections;
use super::instruments::Instruments;
use super::{Mechanics, State, check_solver};
use crate::settings::{Bench, Problem, Start};
use crate::signals::{
    Command, Device, Equipment, Injection, InjectionKind, Interlocks, Plant, Readings, Stamped, Tilt, Truth,
};

/// After a longer stall the twin skips the rest, so that one `sense` does bounded work.
const LONGEST_CATCH_UP_S: f64 = 10.0;
/// Times this close are the same: 0.03 − 0.02 is a little short of ten steps of 0.001.
const ROUNDING_S: f64 = 1e-8;

#[derive(Debug)]
pub struct Twin {
    mechanics: Mechanics,
    drives: SimulatedDrives,
    instruments: Instruments,
    injections: Injections,
    held: bool,
    /// The clock at the twin's time zero, from the first `sense` on.
    origin_s: Option<f64>,
    /// The twin's time at the last `sense`. The mechanics are less than a step behind it.
    now_s: f64,
    steps: u64,
}

impl Twin {
    /// Held in `start` until it is released.
    pub fn new(bench: &Bench, start: &Start, seed: u64) -> Result<Self, Problem> {
        bench.validate_twin(start)?;
        check_solver(bench)?;
        let built = bench.as_built()?;
        let injections = Injections::none();
        let mut state = State::at_start(&built, start);
        // The start's tilt is what the legs report. The table is off by its gain, and any error in the level offset.
        let drives = SimulatedDrives::new(bench, &built, state.tilt);
        let offset = Tilt::from_degrees(built.table.level_offset_deg);
        let legs_rad = drives.legs(&injections).as_vector_rad() + offset.as_vector_rad();
        state.tilt = Tilt::from_vector_rad(built.table.gain_matrix() * legs_rad);
        let mechanics = Mechanics::new(&built, &state);
        let instruments = Instruments::new(&built, bench.period_s(), &mechanics, seed);
        Ok(Self {
            mechanics,
            drives,
            instruments,
            injections,
            held: true,
            origin_s: None,
            now_s: 0.0,
            steps: 0,
        })
    }

    /// Moves the twin's time on to `clock_s`, and returns the origin.
    fn keep_time(&mut self, clock_s: f64) -> f64 {
        let origin_s = self.origin_s.unwrap_or(clock_s).max(clock_s - self.now_s - LONGEST_CATCH_UP_S);
        self.origin_s = Some(origin_s);
        self.now_s = self.now_s.max(clock_s - origin_s);
        origin_s
    }

    fn step(&mut self) {
        self.drives.step(self.mechanics.step_s(), &self.injections);
        self.mechanics.assembly.floater_mut().bearing = if self.injections.has(InjectionKind::Snag, None) {
            Bearing::Snagged
        } else if self.injections.has(InjectionKind::AirLoss, None) {
            Bearing::Grounded
        } else {
            Bearing::Floating
        };
        if self.mechanics.is_finite() {
            self.mechanics.step(self.drives.legs(&self.injections), self.drives.true_length_m());
        }
    }
}

impl Plant for Twin {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        let origin_s = self.keep_time(clock_s);
        let stamp = |at_s: f64| (origin_s + at_s).min(clock_s);
        let (step_s, until_s) = (self.mechanics.step_s(), self.now_s + ROUNDING_S);
        if self.steps == 0 {
            self.instruments.watch(&self.mechanics, 0.0, &mut self.injections);
        }
        while (self.steps + 1) as f64 * step_s <= until_s {
            self.injections.expire(self.steps as f64 * step_s + ROUNDING_S);
            if !self.held {
                self.step();
            }
            self.steps += 1;
            let time_s = self.steps as f64 * step_s;
            self.instruments.watch(&self.mechanics, time_s, &mut self.injections);
            self.instruments.deliver(time_s, stamp, &mut self.injections, readings);
        }
        self.instruments.poll(self.now_s, &mut self.injections);
        self.instruments.deliver(until_s, stamp, &mut self.injections, readings);
        self.drives.report(clock_s, &mut self.injections, readings);
        if self.injections.lets_through(Device::Inputs, &mut readings.rejected) {
            let value = Interlocks {
                emergency_stop: self.injections.has(InjectionKind::EmergencyStop, None),
                air_low: self.injections.has(InjectionKind::AirLoss, None),
            };
            readings.inputs = Some(Stamped { at_s: clock_s, value });
        }
        readings.twin_diverged = !self.mechanics.is_finite();
    }

    fn actuate(&mut self, command: &Command) {
        self.drives.apply_command(command, &self.injections);
        self.mechanics.command_thrust(command.thrust.force_n.into(), command.thrust.torque_n_m);
    }

    fn equipment(&self) -> Equipment {
        Equipment::FULL
    }

    fn truth(&mut self) -> Option<Truth> {
        let state = self.mechanics.assembly.floater().state();
        self.mechanics.is_finite().then(|| Truth {
            position_m: state.pose.position_m(),
            velocity_m_s: state.velocity_m_s,
            tension_n: self.mechanics.tension_n(),
            payloads: self.mechanics.payloads(),
        })
    }

    fn set_mean_motion(&mut self, mean_motion_rad_s: f64) {
        self.mechanics.assembly.inputs.mean_motion_rad_s = mean_motion_rad_s;
    }

    fn release(&mut self) {
        self.held = false;
    }

    fn inject(&mut self, injection: &Injection) {
        use InjectionKind::*;
        match injection.kind {
            CutTether => self.mechanics.cut_tether(),
            Push => self.mechanics.assembly.floater_mut().velocity_m_s.x += injection.amount,
            Diverge => self.mechanics.assembly.floater_mut().pose.x_m = f64::NAN,
            SlowLoop | RecorderFailure => {}
            // These happen once, however short their duration, and a lost zero stays lost.
            Spike | LateReply | Restart => {
                self.injections.start(&Injection { duration_s: None, ..*injection }, self.now_s);
            }
            _ => self.injections.start(injection, self.now_s),
        }
    }

    /// A twin cannot be homed, so this gives a restarted drive its zero back too.
    fn clear_alarms(&mut self) {
        for drive in Device::DRIVES {
            self.injections.take(InjectionKind::Alarm, drive);
            self.injections.take(InjectionKind::Restart, drive);
        }
    }
}
