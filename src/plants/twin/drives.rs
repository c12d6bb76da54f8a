//! The twin's three stepper drives. Their positions are the tilts and the length that the controller
//! believes, not the true ones.

use super::injections::Injections;
use crate::settings::{Bench, BuiltBench};
use crate::signals::{Command, Device, DriveCondition, InjectionKind, Motion, Readings, Stamped, Tilt};

/// The code of an injected alarm.
const ALARM_CODE: u32 = 1;

#[derive(Debug, Clone, Copy)]
struct SimulatedMotor {
    device: Device,
    position: f64,
    speed: f64,
    target: f64,
    /// The commanded speed, which is never negative.
    cruise_speed: f64,
    max_speed: f64,
    max_acceleration: f64,
    /// The positions of the motor's hard stops.
    range: [f64; 2],
}

impl SimulatedMotor {
    /// Applies a command, in which a move is a target and a speed.
    fn apply_command(&mut self, motion: Motion<(f64, f64)>) {
        match motion {
            Motion::MoveTo((target, speed)) if target.is_finite() => {
                self.target = target.max(self.range[0]).min(self.range[1]);
                self.cruise_speed = speed.max(0.0).min(self.max_speed);
            }
            Motion::MoveTo(_) | Motion::Halt => (self.target, self.speed) = (self.position, 0.0),
            Motion::Idle => {}
        }
    }

    fn step(&mut self, step_s: f64) {
        let ahead = self.target - self.position;
        let most = self.max_acceleration * step_s;
        self.speed += (self.cruise_speed.copysign(ahead) - self.speed).max(-most).min(most);
        let travel = self.speed * step_s;
        if travel * ahead >= ahead * ahead {
            (self.position, self.speed) = (self.target, 0.0);
        } else {
            self.position = (self.position + travel).max(self.range[0]).min(self.range[1]);
        }
    }

    fn condition(&self, injections: &Injections) -> DriveCondition {
        if injections.has(InjectionKind::Alarm, self.device) {
            DriveCondition::Alarm(ALARM_CODE)
        } else if injections.has(InjectionKind::Restart, self.device) {
            DriveCondition::Unhomed
        } else if injections.has(InjectionKind::Disable, self.device) {
            DriveCondition::Disabled
        } else {
            DriveCondition::Ready
        }
    }
}

#[derive(Debug, Clone)]
pub struct SimulatedDrives {
    /// The motors, in the order of [`Device::DRIVES`].
    motors: [SimulatedMotor; 3],
    believed_offset_rad: [f64; 2],
    resolution_rad: f64,
    believed_start_m: f64,
    true_start_m: f64,
    /// The true length paid out per believed metre. The real drum may differ from the described one.
    winding_ratio: f64,
}

impl SimulatedDrives {
    pub fn new(believed: &Bench, built: &BuiltBench, start: Tilt) -> Self {
        let leg = |device, position| SimulatedMotor {
            device,
            position,
            speed: 0.0,
            target: position,
            cruise_speed: 0.0,
            max_speed: built.table.max_rate_deg_s.to_radians(),
            max_acceleration: f64::INFINITY,
            range: [f64::NEG_INFINITY, f64::INFINITY],
        };
        let (believed_start_m, true_start_m) = (believed.tether.length_m, built.tether.length_m);
        let winding_ratio = built.spool.turn_length_m() / believed.spool.turn_length_m();
        let stops_m = [built.spool.min_length_m.min(true_start_m), built.spool.capacity_m.max(true_start_m)];
        let spool = SimulatedMotor {
            max_speed: built.spool.max_speed_m_s,
            max_acceleration: built.spool.max_accel_m_s2,
            range: stops_m.map(|stop_m| believed_start_m + (stop_m - true_start_m) / winding_ratio),
            ..leg(Device::Spool, believed_start_m)
        };
        Self {
            motors: [leg(Device::Roll, start.roll_rad), leg(Device::Pitch, start.pitch_rad), spool],
            believed_offset_rad: believed.table.level_offset_deg.map(f64::to_radians),
            resolution_rad: built.twin.table.resolution_deg.to_radians(),
            believed_start_m,
            true_start_m,
            winding_ratio,
        }
    }

    pub fn apply_command(&mut self, command: &Command, injections: &Injections) {
        let motions = [
            aimed(command.legs, |tilt| (tilt.roll_rad, f64::INFINITY)),
            aimed(command.legs, |tilt| (tilt.pitch_rad, f64::INFINITY)),
            aimed(command.spool, |target| (target.length_m, target.speed_m_s)),
        ];
        for (motor, motion) in self.motors.iter_mut().zip(motions) {
            if !injections.cuts_off(motor.device) {
                motor.apply_command(motion);
            }
        }
    }

    pub fn step(&mut self, step_s: f64, injections: &Injections) {
        for motor in &mut self.motors {
            if motor.condition(injections) != DriveCondition::Ready {
                motor.apply_command(Motion::Halt);
            } else if injections.has(InjectionKind::Stall, motor.device) {
                motor.speed = 0.0;
            } else {
                motor.step(step_s);
            }
        }
    }

    /// The true tilt that the legs give the table, measured from their zero.
    pub fn legs(&self, injections: &Injections) -> Tilt {
        let true_rad = |axis: usize| {
            let reversed = injections.has(InjectionKind::Reverse, self.motors[axis].device);
            if reversed { -self.leg_rad(axis) } else { self.leg_rad(axis) }
        };
        Tilt { roll_rad: true_rad(0), pitch_rad: true_rad(1) }
    }

    pub fn true_length_m(&self) -> f64 {
        self.true_start_m + (self.motors[2].position - self.believed_start_m) * self.winding_ratio
    }

    pub fn report(&self, at_s: f64, injections: &mut Injections, readings: &mut Readings) {
        for (motor, answer) in self.motors.iter().zip(&mut readings.drives) {
            if injections.lets_through(motor.device, &mut readings.rejected) {
                *answer = Some(Stamped { at_s, value: motor.condition(injections) });
            }
        }
        let [roll, pitch, spool] = readings.drives.map(|answer| answer.is_some());
        let reported_rad = |axis: usize| self.leg_rad(axis) + self.believed_offset_rad[axis];
        let tilt = Tilt { roll_rad: reported_rad(0), pitch_rad: reported_rad(1) };
        readings.tilt = (roll && pitch).then_some(Stamped { at_s, value: tilt });
        readings.length_m = spool.then_some(Stamped { at_s, value: self.motors[2].position });
    }

    fn leg_rad(&self, axis: usize) -> f64 {
        super::sensor::quantise(
            self.motors[axis].position - self.believed_offset_rad[axis],
            self.resolution_rad,
        )
    }
}

fn aimed<T>(motion: Motion<T>, aim: impl Fn(T) -> (f64, f64)) -> Motion<(f64, f64)> {
    match motion {
        Motion::Idle => Motion::Idle,
        Motion::MoveTo(target) => Motion::MoveTo(aim(target)),
        Motion::Halt => Motion::Halt,
    }
}
