//! The names of faults. `safety` holds their detection, response and clearing rule.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator, IntoStaticStr};

/// A reason to stop the bench. New variants go last, because recordings store sets of faults as bit masks.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    PoseStale,
    PoseFrozen,
    PoseLost,
    PoseJump,
    LoadCellStale,
    LoadCellOverload,
    LoadCellNotFinite,
    LoadCellRestarted,
    OverTension,
    TetherBroken,
    TetherNotFound,
    OverSpeed,
    RailAhead,
    SnapAhead,
    NotFollowingTilt,
    DriveAlarm,
    DriveSilent,
    DriveRestarted,
    FollowingError,
    SpoolAtEnd,
    MissedCycles,
    RecorderFailed,
    EmergencyStop,
    AirPressureLow,
    InputsSilent,
    CommandNotFinite,
    TwinDiverged,
    LoopHung,
    InternalError,
    LoadCellFrozen,
    UnexpectedTension,
    ControllerLate,
    ControllerInvalid,
    ControllerExited,
    PoseLate,
    DriveDisabled,
    DriveMisread,
    ImpactAhead,
    ThrustersSilent,
    NotFollowingTorque,
    SpoolBehindMass,
}

/// A set of faults, stored as a bit mask.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Fault>", into = "Vec<Fault>")]
pub struct FaultSet(u64);

impl FaultSet {
    pub const NONE: Self = Self(0);

    pub fn insert(&mut self, fault: Fault) {
        self.0 |= 1 << fault as u32;
    }

    pub fn remove(&mut self, fault: Fault) {
        self.0 &= !(1 << fault as u32);
    }

    pub fn insert_if(&mut self, condition: bool, fault: Fault) {
        self.0 |= u64::from(condition) << fault as u32;
    }

    pub fn contains(self, fault: Fault) -> bool {
        self.0 & (1 << fault as u32) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn iter(self) -> impl Iterator<Item = Fault> {
        Fault::iter().take(64 - self.0.leading_zeros() as usize).filter(move |fault| self.contains(*fault))
    }
}

impl FromIterator<Fault> for FaultSet {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        let mut set = Self::NONE;
        faults.into_iter().for_each(|fault| set.insert(fault));
        set
    }
}

impl From<Vec<Fault>> for FaultSet {
    fn from(faults: Vec<Fault>) -> Self {
        faults.into_iter().collect()
    }
}

impl From<FaultSet> for Vec<Fault> {
    fn from(set: FaultSet) -> Self {
        set.iter().collect()
    }
}
