//! Manual operation of the drives, with no control loop running. Each call blocks until it is done.

use serde::Serialize;

use super::Hardware;
use super::bus::Action;
use super::modbus::LinkError;
use crate::signals::{Device, DriveCondition, DriveError, Drivers, Interlocks, Plant};

/// The jog speed, as a fraction of the drive's full speed.
const JOG_SPEED_SHARE: f64 = 0.1;
/// The margin allowed beyond the time that a move should take.
const ARRIVAL_S: f64 = 2.0;

/// A drive's state at its last reading.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct DriveReport {
    pub condition: DriveCondition,
    pub counts: i32,
    /// A leg's extension or the tether's length, if the zero is known.
    pub position_m: Option<f64>,
    /// False if the drive refused the last read of its position or of its status.
    pub is_read: bool,
}

impl Hardware {
    /// Waits, for a bounded time, until every drive and the inputs have been read.
    pub fn await_drives(&self) {
        let has_inputs = self.equipment().inputs;
        self.context.wait(self.context.demand_timeout_s, |table| {
            let has_answered = |index: usize| table.drives[index].condition().is_some();
            self.plan().drives().all(|drive| has_answered(drive.index()))
                && table.interlocks.is_some() == has_inputs
        });
    }

    pub fn drive_report(&self, device: Device) -> Option<DriveReport> {
        let drive = &self.context.table().drives[self.plan().drive(device)?.index()];
        Some(DriveReport {
            condition: drive.condition()?,
            counts: drive.zero.counts().filter(|_| !drive.zero.is_misread())?,
            position_m: drive.zero.position_m(),
            is_read: ![&drive.position_error, &drive.status_error]
                .into_iter()
                .flatten()
                .any(LinkError::is_answer),
        })
    }

    /// The limits of a leg's extension, if it has any, or of the tether's length.
    pub fn travel_m(&self, device: Device) -> Option<[f64; 2]> {
        match device {
            Device::Spool => Some([self.spool.min_length_m, self.spool.capacity_m]),
            _ => self.plan().legs.as_ref()?.travel_m[self.plan().drive(device)?.index()],
        }
    }

    pub fn interlocks(&self) -> Option<Interlocks> {
        self.context.table().interlocks
    }

    /// Moves one drive slowly, homed or not. It halts if `interrupted`, or on an emergency stop.
    pub fn jog(
        &mut self,
        device: Device,
        by_m: f64,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<(), DriveError> {
        let (plan, report) = self
            .plan()
            .drive(device)
            .zip(self.drive_report(device))
            .ok_or_else(|| self.cannot_move(device))?;
        let index = plan.index();
        let counts =
            i32::try_from(i64::from(report.counts).saturating_add((by_m * plan.counts_per_m).round() as i64))
                .map_err(|_| DriveError::CannotMove {
                    device,
                    why: "its target does not fit 32 bits".into(),
                })?;
        let full_speed_m_s = match (&self.plan().legs, device) {
            (Some(legs), Device::Roll | Device::Pitch) => legs.speed_m_s(index),
            _ => self.spool.max_speed_m_s,
        };
        let speed_m_s = JOG_SPEED_SHARE * full_speed_m_s;
        let action = Action::Jog { counts, speed_m_s };
        if self.context.table().drives[index].is_held(action) {
            return Err(self.cannot_move(device));
        }
        self.demand(index, action);
        let moved = self.await_arrival(device, index, by_m.abs() / speed_m_s, interrupted);
        if moved.is_err() {
            self.demand(index, Action::Halt);
        }
        moved.and(self.handle.await_confirmation()).and(self.handle.save_positions())
    }

    /// Makes the current positions of these legs their zeros.
    pub fn home(&mut self, legs: &[Device]) -> Result<(), DriveError> {
        let mut indices = Vec::new();
        for &leg in legs {
            let index = self.drive_report(leg).and(self.plan().drive(leg)).map(|drive| drive.index());
            indices.push(index.ok_or_else(|| self.cannot_move(leg))?);
        }
        if !self.context.wait(ARRIVAL_S, |table| indices.iter().all(|&index| table.drives[index].is_still)) {
            return Err(DriveError::StillMoving);
        }
        indices.iter().for_each(|&index| self.context.table().drives[index].zero.home());
        self.handle.save_positions()
    }

    fn cannot_move(&self, device: Device) -> DriveError {
        DriveError::CannotMove { device, why: self.diagnose(device).unwrap_or_default() }
    }

    /// Waits until the drive's readings confirm a jog that should take `travel_s`.
    fn await_arrival(
        &self,
        device: Device,
        index: usize,
        travel_s: f64,
        interrupted: &dyn Fn() -> bool,
    ) -> Result<(), DriveError> {
        let action = self.demands[index].action;
        let mut result = None;
        self.context.wait(1.5 * travel_s + self.context.demand_timeout_s + ARRIVAL_S, |table| {
            let drive = &table.drives[index];
            result = if drive.is_held(action) {
                None
            } else if drive.confirmed.is_some_and(|(confirmed, _)| confirmed == action) {
                Some(Ok(()))
            } else if interrupted() {
                Some(Err(DriveError::Interrupted))
            } else if table.interlocks.is_some_and(|inputs| inputs.emergency_stop) {
                Some(Err(DriveError::EmergencyStop))
            } else {
                return false;
            };
            true
        });
        result.unwrap_or_else(|| {
            Err(DriveError::DidNotArrive { device, why: self.diagnose(device).unwrap_or_default() })
        })
    }
}
