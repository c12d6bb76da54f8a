//! The signals that are recorded, checked, exported and plotted.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! signals {
    ($($variant:ident $name:literal $unit:literal $meaning:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Signal {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Signal {
            /// In the order of an export's columns.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn unit(self) -> &'static str {
                match self { $(Self::$variant => $unit,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

signals! {
    Time "t_s" "s" "Time from the start of the run";
    State "state" "" "Safety state: 0 idle, 1 armed, 2 running, 3 stopping, 4 faulted";
    Mode "mode" "" "Control mode: 0 level, 1 tilt, 2 position, 3 tension, 4 orbit";
    X "x_m" "m" "Latest measured x";
    Y "y_m" "m" "Latest measured y";
    Yaw "yaw_deg" "°" "Latest measured yaw";
    Tension "tension_n" "N" "Latest measured tension";
    TensionFiltered "tension_filtered_n" "N" "Tension after the low-pass filter";
    VelocityX "vx_m_s" "m/s" "Estimated velocity along x";
    VelocityY "vy_m_s" "m/s" "Estimated velocity along y";
    Speed "speed_m_s" "m/s" "Estimated speed";
    RollCommand "roll_cmd_deg" "°" "Commanded roll";
    PitchCommand "pitch_cmd_deg" "°" "Commanded pitch";
    Roll "roll_deg" "°" "Roll that the legs report, ahead of the table's lag";
    Pitch "pitch_deg" "°" "Pitch that the legs report, ahead of the table's lag";
    Length "length_m" "m" "Free tether length";
    TargetX "target_x_m" "m" "Position reference, x";
    TargetY "target_y_m" "m" "Position reference, y";
    TargetTension "target_tension_n" "N" "Tension reference";
    PositionError "position_error_m" "m" "Distance of the measured position from its reference";
    DisturbanceX "disturbance_x_m_s2" "m/s²" "Estimated acceleration along x that the model does not explain";
    DisturbanceY "disturbance_y_m_s2" "m/s²" "Estimated acceleration along y that the model does not explain";
    Rejected "rejected_samples" "" "Bad samples and lost replies so far";
    Missed "missed_cycles" "" "Cycles missed since time zero";
    TrueX "true_x_m" "m" "The twin's real x; empty on hardware";
    TrueY "true_y_m" "m" "The twin's real y; empty on hardware";
    TrueTension "true_tension_n" "N" "The twin's real tension; empty on hardware";
}

impl std::fmt::Display for Signal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// Every signal at one cycle. NaN marks a signal without a value, as `t_s` is before time zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row([f64; Signal::ALL.len()]);

impl Default for Row {
    fn default() -> Self {
        Self([f64::NAN; Signal::ALL.len()])
    }
}

impl Row {
    pub fn get(&self, signal: Signal) -> Option<f64> {
        Some(self[signal]).filter(|value| value.is_finite())
    }
}

impl Index<Signal> for Row {
    type Output = f64;

    fn index(&self, signal: Signal) -> &f64 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Row {
    fn index_mut(&mut self, signal: Signal) -> &mut f64 {
        &mut self.0[signal as usize]
    }
}
