//! What is asked of a drive, and what is known of it.

use super::Zero;
use crate::plants::hardware::plan::DrivePlan;
use crate::signals::DriveCondition;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Action {
    #[default]
    None,
    /// To a leg's extension or the tether's length.
    Move {
        position_m: f64,
        speed_m_s: f64,
    },
    /// To the drive's own count, which needs no zero.
    Jog {
        counts: i32,
        speed_m_s: f64,
    },
    Halt,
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
    /// Why the last move was not sent, or not taken.
    pub refusal: Option<String>,
    /// `None` until the status has been read.
    pub status: Option<u16>,
    pub alarm: Option<u32>,
    /// An operator asks for the alarm to be cleared.
    pub clearing: bool,
    /// Its motor has been seen to stand since the last write.
    pub is_still: bool,
}

impl DriveState {
    /// `None` until both its position and its status have been read.
    pub fn condition(&self) -> Option<DriveCondition> {
        self.status.and(self.zero.counts())?;
        Some(match self.alarm {
            _ if self.zero.has_restarted() => DriveCondition::Unhomed,
            Some(code) => DriveCondition::Alarm(code),
            None if self.zero.is_known() => DriveCondition::Ready,
            None => DriveCondition::Unhomed,
        })
    }

    /// It answers, but must not be moved.
    pub fn is_held(&self) -> bool {
        self.condition().is_some_and(|condition| condition != DriveCondition::Ready)
    }

    /// What stops a drive that answers from moving, and what to do about it.
    pub fn complaint(&self, plan: &DrivePlan) -> Option<String> {
        let home = "level the table with `tiptilt jog`, then run `tiptilt home`";
        match self.condition()? {
            DriveCondition::Ready => self.refusal.clone(),
            DriveCondition::Alarm(code) => {
                let name = plan.profile.alarm_name(code).map(|name| format!(" ({name})")).unwrap_or_default();
                Some(format!("alarm {code:#X}{name}; remove its cause, then run `tiptilt reset`"))
            }
            DriveCondition::Unhomed if self.zero.is_spool() => {
                Some("it restarted; check the tether's length, then run `tiptilt reset`".to_owned())
            }
            DriveCondition::Unhomed if self.zero.has_restarted() => {
                Some(format!("it restarted or was moved, and lost its zero; {home}"))
            }
            DriveCondition::Unhomed => {
                Some(format!("it has no zero; {home}, or set drives.zero_is_level for absolute encoders"))
            }
        }
    }
}
