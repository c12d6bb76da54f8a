//! What an operator does to the drives with no loop running. Each call blocks until it is done.

use serde::Serialize;

use super::Hardware;
use super::bus::{Action, is_near};
use crate::signals::{Device, DriveCondition, DriveError, Drivers, Interlocks, Plant};

/// A leg jogs at this share of its full speed, and the spool likewise.
const JOG_SPEED_SHARE: f64 = 0.1;
/// Beyond the time that a move should take.
const ARRIVAL_S: f64 = 2.0;

/// A drive, as last read.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct DriveReport {
    pub condition: DriveCondition,
    pub counts: i32,
    /// A leg's extension or the tether's length, if the zero is known.
    pub position_m: Option<f64>,
}

impl Hardware {
    /// Waits, for a bounded time, until every drive and the inputs have been read.
    pub fn await_drives(&self) {
        let has_inputs = self.equipment().inputs;
        self.context.wait(self.context.patience_s, |table| {
            let has_answered = |index: usize| table.drives[index].condition().is_some();
            self.plan().drives().all(|drive| has_answered(drive.index()))
                && table.interlocks.is_some() == has_inputs
        });
    }

    pub fn drive_report(&self, device: Device) -> Option<DriveReport> {
        let drive = &self.context.table().drives[self.plan().drive(device)?.index()];
        Some(DriveReport {
            condition: drive.condition()?,
            counts: drive.zero.counts()?,
            position_m: drive.zero.position_m(),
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
        self.demand(index, Action::Jog { counts, speed_m_s: JOG_SPEED_SHARE * full_speed_m_s });
        let moved = self
            .context
            .await_acknowledgement(self.actions)
            .and_then(|()| self.await_arrival(device, interrupted));
        if moved.is_err() {
            self.demand(index, Action::Halt);
        }
        moved.and(self.handle.await_acknowledgement()).and(self.handle.save_positions())
    }

    /// Calls where these legs stand zero.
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

    /// Waits for the move that the drive has acknowledged, if any.
    fn await_arrival(&self, device: Device, interrupted: &dyn Fn() -> bool) -> Result<(), DriveError> {
        let Some(plan) = self.plan().drive(device) else { return Ok(()) };
        let drive = self.context.table().drives[plan.index()].clone();
        let (Action::Move { speed_m_s, .. } | Action::Jog { speed_m_s, .. }) = drive.done else {
            return Ok(());
        };
        let (Some(from), Some(target)) = (drive.zero.counts(), drive.zero.target()) else { return Ok(()) };
        let travel_s = f64::from(from.abs_diff(target)) / plan.counts_per_m.abs() / speed_m_s;

        let mut result = Err(DriveError::DidNotArrive(device));
        self.context.wait(1.5 * travel_s + ARRIVAL_S, |table| {
            let drive = &table.drives[plan.index()];
            result = if drive.zero.counts().is_some_and(|counts| is_near(counts, target)) {
                Ok(())
            } else if interrupted() {
                Err(DriveError::Interrupted)
            } else if table.interlocks.is_some_and(|inputs| inputs.emergency_stop) {
                Err(DriveError::EmergencyStop)
            } else if drive.alarm.is_some() {
                Err(DriveError::CannotMove { device, why: drive.complaint(plan).unwrap_or_default() })
            } else {
                return false;
            };
            true
        });
        result
    }
}
