//! The drives and the interlock inputs: alarms, silence, lost zeros and following errors.

use super::liveness::Liveness;
use super::{Findings, SpoolRamp};
use crate::settings::{Bench, Limits, Spool};
use crate::signals::{Device, DriveCondition, Equipment, Fault, Interlocks, Readings, Stamped, Tilt, Vec2};

const SPOOL_END_M: f64 = 0.001;
/// The tilt below which a leg counts as level.
pub const NEARLY_LEVEL_DEG: f64 = 0.03;

/// The monitor of the drives and the interlock inputs.
#[derive(Debug)]
pub struct DriveWatch {
    equipment: Equipment,
    limits: Limits,
    spool: Spool,
    /// The liveness of each of [`Device::DRIVES`], and then of the inputs.
    pub liveness: [Liveness; 4],
    conditions: [DriveCondition; 3],
    interlocks: Interlocks,
    tilt: Option<Stamped<Tilt>>,
    length_m: Option<Stamped<f64>>,
    commanded: Option<Envelope>,
}

/// The range of the tilt commands in the present time window and in the one before.
#[derive(Debug, Clone, Copy)]
struct Envelope {
    began_s: f64,
    lowest_rad: [Vec2; 2],
    highest_rad: [Vec2; 2],
}

impl DriveWatch {
    pub fn new(bench: &Bench, equipment: Equipment) -> Self {
        Self {
            equipment,
            limits: bench.limits.clone(),
            spool: bench.spool.clone(),
            liveness: [Liveness::new(bench.limits.drive_age_s); 4],
            conditions: [DriveCondition::Ready; 3],
            interlocks: Interlocks::default(),
            tilt: None,
            length_m: None,
            commanded: None,
        }
    }

    pub fn tilt(&self) -> Option<Tilt> {
        self.tilt.map(|tilt| tilt.value)
    }

    pub fn length_m(&self) -> Option<Stamped<f64>> {
        self.length_m
    }

    pub fn observe(&mut self, clock_s: f64, readings: &Readings, findings: &mut Findings) {
        self.tilt = readings.tilt.filter(|tilt| tilt.value.is_finite()).or(self.tilt);
        self.length_m = readings.length_m.filter(|length_m| length_m.value.is_finite()).or(self.length_m);
        for (index, device) in
            Device::DRIVES.into_iter().enumerate().filter(|(_, device)| self.equipment.has(*device))
        {
            if let Some(report) = readings.drives[index] {
                self.liveness[index].record(report.at_s);
                self.conditions[index] = report.value;
            }
            match (self.liveness[index].overdue_s(clock_s), self.conditions[index]) {
                (Some(age_s), _) => findings.add(Fault::DriveSilent, Some(device), age_s),
                (None, DriveCondition::Alarm(code)) => {
                    findings.add(Fault::DriveAlarm, Some(device), code.into())
                }
                (None, DriveCondition::Unhomed) => findings.add(Fault::DriveRestarted, Some(device), 0.0),
                (None, DriveCondition::Disabled) => findings.add(Fault::DriveDisabled, Some(device), 0.0),
                (None, DriveCondition::Misread) => findings.add(Fault::DriveMisread, Some(device), 0.0),
                (None, DriveCondition::Ready) => {}
            }
        }

        if let Some(report) = readings.inputs {
            self.liveness[3].record(report.at_s);
            self.interlocks = report.value;
        }
        if let Some(age_s) = self.liveness[3].overdue_s(clock_s).filter(|_| self.equipment.inputs) {
            findings.add(Fault::InputsSilent, Some(Device::Inputs), age_s);
        }
        for (active, fault) in [
            (self.interlocks.emergency_stop, Fault::EmergencyStop),
            (self.interlocks.air_low, Fault::AirPressureLow),
        ] {
            if active {
                findings.add(fault, None, 1.0);
            }
        }
    }

    /// Checks the legs' following error. A leg's delay varies, so its position is compared with the range of
    /// all recent commands. `commanded` is `None` while the legs are not driven.
    pub fn follow_legs(
        &mut self,
        clock_s: f64,
        commanded: Option<Tilt>,
        readings: &Readings,
        findings: &mut Findings,
    ) {
        let (Some(now_rad), Some(reported_rad)) =
            (commanded.map(Tilt::as_vector_rad), self.tilt().map(Tilt::as_vector_rad))
        else {
            self.commanded = None;
            return;
        };
        let first =
            Envelope { began_s: clock_s, lowest_rad: [reported_rad; 2], highest_rad: [reported_rad; 2] };
        let Envelope { began_s, lowest_rad, highest_rad } = self.commanded.get_or_insert(first);
        if clock_s - *began_s > self.limits.drive_age_s {
            (*began_s, *lowest_rad, *highest_rad) =
                (clock_s, [now_rad, lowest_rad[0]], [now_rad, highest_rad[0]]);
        }
        (lowest_rad[0], highest_rad[0]) = (lowest_rad[0].inf(&now_rad), highest_rad[0].sup(&now_rad));

        // Where both legs affect both axes, one leg's fault would be blamed on the other.
        if findings.concern(Device::Roll) || findings.concern(Device::Pitch) {
            return;
        }
        let outside_rad = (lowest_rad[0].inf(&lowest_rad[1]) - reported_rad)
            .sup(&(reported_rad - highest_rad[0].sup(&highest_rad[1])));
        for axis in (0..2).filter(|axis| readings.drives[*axis].is_some()) {
            let error_deg = outside_rad[axis].to_degrees();
            findings.add_if_above(
                Fault::FollowingError,
                Some(Device::DRIVES[axis]),
                error_deg,
                self.limits.following_error_deg,
            );
        }
    }

    pub fn follow_spool(&self, clock_s: f64, ramp: &SpoolRamp, findings: &mut Findings) {
        let (Some(reported_m), Some(_)) = (self.length_m, ramp.goal) else { return };
        if findings.concern(Device::Spool) {
            return;
        }
        let end_m = if ramp.speed_m_s > 0.0 { self.spool.capacity_m } else { self.spool.min_length_m };
        if ramp.speed_m_s != 0.0 && (end_m - reported_m.value) * ramp.speed_m_s.signum() < SPOOL_END_M {
            findings.add(Fault::SpoolAtEnd, Some(Device::Spool), reported_m.value);
        }
        // The drive trails the ramp by the bus's delay even when all is well.
        let behind_m = ramp.behind_m(reported_m, clock_s).abs() - 0.1 * ramp.speed_m_s.abs();
        findings.add_if_above(
            Fault::FollowingError,
            Some(Device::Spool),
            behind_m,
            self.limits.spool_error_m,
        );
    }

    /// Whether both legs now report level, or `None` if that is not known.
    pub fn is_level(&self, clock_s: f64) -> Option<bool> {
        let is_known = |leg: usize| {
            self.liveness[leg].overdue_s(clock_s).is_none()
                && !matches!(self.conditions[leg], DriveCondition::Unhomed | DriveCondition::Misread)
        };
        let tilt = self.tilt.filter(|tilt| clock_s - tilt.at_s <= self.limits.drive_age_s)?;
        (is_known(0) && is_known(1))
            .then(|| tilt.value.as_vector_rad().amax() < NEARLY_LEVEL_DEG.to_radians())
    }

    /// For each leg, whether it has reported level since `since_s`. It is `None` for a leg that has a fault.
    pub fn legs_level(&self, since_s: f64, tolerance_deg: f64, findings: &Findings) -> [Option<bool>; 2] {
        [0, 1].map(|axis| {
            let level = |tilt: Stamped<Tilt>| {
                tilt.at_s > since_s && tilt.value.as_vector_rad()[axis].abs() < tolerance_deg.to_radians()
            };
            // A tilt has the timestamp of its newer leg, so each leg also needs a report of its own.
            let level = self.tilt.is_some_and(level) && self.liveness[axis].is_newer_than(since_s);
            (!findings.concern(Device::DRIVES[axis])).then_some(level)
        })
    }
}
