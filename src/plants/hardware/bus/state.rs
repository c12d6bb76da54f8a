//! The actions that a drive can be given, and its known state.

use super::Zero;
use crate::plants::hardware::modbus::LinkError;
use crate::plants::hardware::plan::DrivePlan;
use crate::signals::DriveCondition;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Action {
    #[default]
    None,
    /// Move to a leg extension or a tether length.
    Move {
        position_m: f64,
        speed_m_s: f64,
    },
    /// Move to the extension at which the table is level. This stays in force until the leg confirms it.
    Level {
        position_m: f64,
        speed_m_s: f64,
    },
    /// Move to a raw count, which does not need the drive to be homed.
    Jog {
        counts: i32,
        speed_m_s: f64,
    },
    Halt,
}

impl Action {
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Level { .. } | Self::Halt)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TimedAction {
    pub action: Action,
    pub given_s: f64,
}

#[derive(Debug, Clone, Default)]
pub struct DriveState {
    pub zero: Zero,
    /// The watchdog's action, which replaces the cycle's.
    pub overruled: Option<TimedAction>,
    /// The last action that the drive acknowledged.
    pub done: Action,
    /// The last action that the drive's readings confirmed, and when they last did.
    pub confirmed: Option<(Action, f64)>,
    /// Whether the motor is stationary but not at its last target.
    pub is_off_target: bool,
    /// Why the last read of the position failed. `status_error` is the same for the status.
    pub position_error: Option<LinkError>,
    pub status_error: Option<LinkError>,
    /// Whether the drive's enable input is open.
    pub is_disabled: bool,
    /// Why the last move was not sent, or was not accepted.
    pub refusal: Option<String>,
    /// The status register, or `None` until it has been read.
    pub status: Option<u16>,
    pub alarm: Option<u32>,
    /// Whether an operator has asked for the alarm to be cleared.
    pub clearing: bool,
    /// Whether the motor has been seen stationary since the last write.
    pub is_still: bool,
}

impl DriveState {
    /// The drive's condition, or `None` until both its position and its status have been read.
    pub fn condition(&self) -> Option<DriveCondition> {
        self.status?;
        if self.zero.is_misread() {
            return Some(DriveCondition::Misread);
        }
        self.zero.counts()?;
        Some(match self.alarm {
            _ if self.zero.has_restarted() => DriveCondition::Unhomed,
            Some(code) => DriveCondition::Alarm(code),
            None if self.is_disabled => DriveCondition::Disabled,
            None if self.zero.is_known() => DriveCondition::Ready,
            None => DriveCondition::Unhomed,
        })
    }

    /// Whether `demand` is complete. A stop must be confirmed by a reading, and a move only acknowledged.
    pub fn has_confirmed(&self, demand: TimedAction) -> bool {
        let confirmed_s = self.confirmed.filter(|(action, _)| *action == demand.action).map(|(_, at_s)| at_s);
        match demand.action {
            Action::None => true,
            Action::Move { .. } | Action::Jog { .. } => self.done == demand.action,
            Action::Halt => confirmed_s.is_some(),
            Action::Level { .. } => confirmed_s.is_some_and(|at_s| at_s >= demand.given_s),
        }
    }

    /// Whether `action` cannot be carried out or confirmed until an operator attends to the drive.
    pub fn is_held(&self, action: Action) -> bool {
        let has_stopped_itself = self.alarm.is_some() || self.is_disabled;
        match action {
            Action::None | Action::Halt => false,
            Action::Jog { .. } => has_stopped_itself || self.zero.is_misread() || self.zero.has_strayed(),
            Action::Move { .. } => {
                self.condition().is_some_and(|condition| condition != DriveCondition::Ready)
            }
            Action::Level { position_m, .. } => {
                (has_stopped_itself && self.is_still)
                    || self.zero.level_counts(position_m).is_none()
                    || (self.zero.is_misread() && self.done == action)
            }
        }
    }

    /// What stops a drive from moving or from being read, and what to do about it.
    pub fn complaint(&self, plan: &DrivePlan) -> Option<String> {
        let unread = |what: &str, address: u16, error: &Option<LinkError>| {
            error.as_ref().map(|error| format!("its {what} at {address:#06X} cannot be read: {error}"))
        };
        unread("position", plan.profile.position, &self.position_error)
            .or_else(|| unread("status", plan.profile.status.address, &self.status_error))
            .or_else(|| self.objection(plan))
    }

    fn objection(&self, plan: &DrivePlan) -> Option<String> {
        let home = "level the table with `tiptilt jog`, then run `tiptilt home`";
        match self.condition()? {
            DriveCondition::Misread => Some(
                "its position makes sense only with its two words swapped; set the other read_order in a copy of its profile"
                    .to_owned(),
            ),
            _ if self.zero.has_strayed() => Some(format!(
                "it left the span of its moves, and was halted; check write_order and read_order in its profile, then {home}"
            )),
            DriveCondition::Ready => self.refusal.clone().or_else(|| {
                let why = "it stands off its target; check that it is free to move, and tolerance_counts in its profile";
                self.is_off_target.then(|| why.to_owned())
            }),
            DriveCondition::Disabled => {
                Some("its enable input is open; close the guard or switch that is wired to it".to_owned())
            }
            DriveCondition::Alarm(code) => {
                let name = plan.profile.alarm_name(code).map(|name| format!(" ({name})")).unwrap_or_default();
                Some(format!("alarm {code:#X}{name}; remove its cause, then run `tiptilt reset`"))
            }
            DriveCondition::Unhomed if self.zero.is_spool() => {
                Some("it restarted; check the tether's length, then run `tiptilt reset`".to_owned())
            }
            DriveCondition::Unhomed if self.zero.has_restarted() => {
                Some(format!("it may have restarted or been moved, so it has lost its zero; {home}"))
            }
            DriveCondition::Unhomed => {
                Some(format!("it has no zero; {home}, or set drives.zero_is_level for absolute encoders"))
            }
        }
    }
}
