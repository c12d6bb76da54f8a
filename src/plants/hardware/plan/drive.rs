//! One drive: its profile, and the scale from metres to its registers.

use std::sync::Arc;

use super::Legs;
use super::keys::missing;
use crate::plants::hardware::profile::{DriveProfile, ProfileError, SpeedUnit};
use crate::settings::{Bench, Drives, ModbusLink, Problem};
use crate::signals::Device;

pub type FindProfile<'a> = &'a dyn Fn(&str) -> Result<Arc<DriveProfile>, ProfileError>;

#[derive(Debug, Clone)]
pub struct DrivePlan {
    pub device: Device,
    pub unit: u8,
    pub counts_per_m: f64,
    /// The value of the speed register for 1 m/s.
    pub speed_per_m_s: f64,
    pub profile: Arc<DriveProfile>,
}

impl DrivePlan {
    pub(super) fn new(
        drives: &Drives,
        device: Device,
        find: FindProfile,
    ) -> Result<Option<(ModbusLink, Self)>, Problem> {
        let key = |name: &str| format!("drives.{device}.{name}");
        let motor = match drives.motor(device) {
            Some(motor) => motor,
            None if device == Device::Spool => return Ok(None),
            None => {
                let remedy = format!(
                    "add {device} = {{ unit = 1, arm_m = 0.15, counts_per_m = 2e6 }}, with its own figures"
                );
                return Err(missing(format!("drives.{device}"), remedy));
            }
        };
        let (profile_key, name) = match (&motor.profile, &drives.profile) {
            (Some(name), _) => (key("profile"), name),
            (None, Some(name)) => ("drives.profile".to_owned(), name),
            (None, None) => return Err(missing("drives.profile", "name one, such as \"leadshine-rs\"")),
        };
        let profile = find(name).map_err(|error| {
            Problem::new(profile_key, error.to_string(), "docs/devices.md describes drive profiles")
        })?;
        let unit = motor.unit.ok_or_else(|| missing(key("unit"), "give the drive's Modbus unit id"))?;
        let counts_per_m = motor.counts_per_m.filter(|counts| counts.abs() >= 1.0).ok_or_else(|| {
            let remedy = "give the drive's counts for a metre of travel";
            Problem::new(key("counts_per_m"), "it is not set, or is zero", remedy)
        })?;
        let speed_per_count_s = match (profile.speed_unit, motor.counts_per_turn.or(profile.counts_per_turn))
        {
            (SpeedUnit::CountsPerS, _) => 1.0,
            (SpeedUnit::Rpm, Some(counts_per_turn)) => 60.0 / f64::from(counts_per_turn),
            (SpeedUnit::Rpm, None) => return Err(missing(key("counts_per_turn"), "speeds in rpm need it")),
        };
        let speed_per_m_s = counts_per_m.abs() * speed_per_count_s * profile.speed_scale.unwrap_or(1.0);
        Ok(Some((motor.bus.or(&drives.bus), Self { device, unit, counts_per_m, speed_per_m_s, profile })))
    }

    /// The drive's index in [`Device::DRIVES`].
    pub fn index(&self) -> usize {
        Device::DRIVES.iter().position(|&device| device == self.device).unwrap_or_default()
    }

    /// Checks that the drive's whole travel and top speed fit its registers.
    pub(super) fn validate(&self, bench: &Bench, legs: Option<&Legs>) -> Result<(), Problem> {
        let (travel_m, speed_m_s, speed_key) = match legs.filter(|_| self.device != Device::Spool) {
            Some(legs) => {
                let [low_m, high_m] = legs.stroke_m(self.index());
                (high_m.max(-low_m), legs.speed_m_s(self.index()), "table.max_rate_deg_s")
            }
            None => (bench.spool.capacity_m, bench.spool.max_speed_m_s, "spool.max_speed_m_s"),
        };
        let key = format!("drives.{}.counts_per_m", self.device);
        let (counts, speed) = (travel_m * self.counts_per_m.abs(), speed_m_s * self.speed_per_m_s);
        if counts > i32::MAX.into() {
            let what = format!("{travel_m:.4} m of travel is {counts:.0} counts, which does not fit 32 bits");
            return Err(Problem::new(key, what, "lower the drive's resolution"));
        }
        if speed < 1.0 {
            let what = format!("full speed, {speed_m_s:.4} m/s, is less than one step of the speed register");
            return Err(Problem::new(key, what, "check the figure, or gear the drive down"));
        }
        if speed > self.profile.max_speed().into() {
            let what = format!(
                "it takes a speed of {speed:.0}, and the {} drive's limit is {}",
                self.device,
                self.profile.max_speed()
            );
            return Err(Problem::new(speed_key, what, "lower it, or check the drive's counts_per_m"));
        }
        Ok(())
    }
}
