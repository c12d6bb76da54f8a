//! One cycle's values, and the signals that every run has.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::SignalName;

/// The most signals that a run can have, the built-in ones included.
pub const MAX_SIGNALS: usize = 128;

/// A named column of a run's rows. The constants hold for every run; any other signal comes from
/// the run's own table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal {
    pub(super) name: SignalName,
    pub(super) column: u8,
}

macro_rules! built_in {
    ($($constant:ident $name:literal $meaning:literal;)*) => {
        enum Column { $($constant,)* }

        #[expect(non_upper_case_globals, reason = "they are used like an enum's variants")]
        impl Signal {
            $(#[doc = $meaning]
            pub const $constant: Self = Self { name: SignalName::literal($name), column: Column::$constant as u8 };)*

            /// The built-in signals. They are the first columns of every table, and the only columns of a
            /// recording that stores no signal table.
            pub const BUILT_IN: &[Self] = &[$(Self::$constant,)*];
            pub(super) const MEANINGS: &[&str] = &[$($meaning,)*];
        }
    };
}

built_in! {
    Time "t_s" "Time from the start of the run";
    State "state" "Safety state: 0 idle, 1 armed, 2 running, 3 stopping, 4 faulted";
    Mode "mode" "Control mode: 0 level, 1 tilt, 2 position, 3 tension, 4 orbit, 5 external";
    X "x_m" "Latest measured x";
    Y "y_m" "Latest measured y";
    Yaw "yaw_deg" "Latest measured yaw";
    Tension "tension_n" "Latest measured tension";
    TensionFiltered "tension_filtered_n" "Tension after the low-pass filter";
    VelocityX "vx_m_s" "Estimated velocity along x";
    VelocityY "vy_m_s" "Estimated velocity along y";
    Speed "speed_m_s" "Estimated speed";
    RollCommand "roll_cmd_deg" "Commanded roll";
    PitchCommand "pitch_cmd_deg" "Commanded pitch";
    Roll "roll_deg" "Roll that the legs report, ahead of the table's lag";
    Pitch "pitch_deg" "Pitch that the legs report, ahead of the table's lag";
    Length "length_m" "Free tether length";
    TargetX "target_x_m" "Position reference, x";
    TargetY "target_y_m" "Position reference, y";
    TargetTension "target_tension_n" "Tension reference";
    PositionError "position_error_m" "Distance of the measured position from its reference";
    DisturbanceX "disturbance_x_m_s2" "Estimated acceleration along x that the model does not explain";
    DisturbanceY "disturbance_y_m_s2" "Estimated acceleration along y that the model does not explain";
    Rejected "rejected_samples" "Bad samples and lost replies so far";
    Missed "missed_cycles" "Cycles missed since time zero";
    TrueX "true_x_m" "The twin's real x; empty on hardware";
    TrueY "true_y_m" "The twin's real y; empty on hardware";
    TrueTension "true_tension_n" "The twin's real tension; empty on hardware";
}

impl Signal {
    pub fn built_in(name: SignalName) -> Option<Self> {
        Self::BUILT_IN.iter().copied().find(|signal| signal.name == name)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn unit(&self) -> &'static str {
        self.name.unit()
    }
}

impl From<Signal> for SignalName {
    fn from(signal: Signal) -> Self {
        signal.name
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

/// Every signal at one cycle. NaN marks a signal without a value, as `t_s` is before time zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row([f64; MAX_SIGNALS]);

impl Default for Row {
    fn default() -> Self {
        Self([f64::NAN; MAX_SIGNALS])
    }
}

impl Row {
    pub fn get(&self, signal: Signal) -> Option<f64> {
        Some(self[signal]).filter(|value| value.is_finite())
    }

    /// Replaces each value by the result of `combine` on it and the other row's value.
    pub fn merge(&mut self, other: &Self, combine: impl Fn(f64, f64) -> f64) {
        self.0.iter_mut().zip(&other.0).for_each(|(value, other)| *value = combine(*value, *other));
    }
}

impl Index<Signal> for Row {
    type Output = f64;

    fn index(&self, signal: Signal) -> &f64 {
        &self.0[usize::from(signal.column)]
    }
}

impl IndexMut<Signal> for Row {
    fn index_mut(&mut self, signal: Signal) -> &mut f64 {
        &mut self.0[usize::from(signal.column)]
    }
}
