//! Coefficients, designed off the cycle's thread and swapped in whole.

use arrayvec::ArrayVec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most tether lengths that tension gains are designed for.
pub const MAX_SCHEDULE_POINTS: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    /// From a command leaving the cycle until the legs act on it, on average.
    pub command_delay_s: f64,
    /// Rows x and y. Columns: position, velocity, the table's acceleration and its jerk, each x then y.
    pub lqr: [[f64; 8]; 2],
    /// A farther target counts as this far, which bounds the speed and overshoot of a long move.
    pub lqr_max_error_m: f64,
    pub position_pid: Pid,
    pub pid_max_error_m: f64,
    /// On velocity, acceleration and jerk.
    pub brake: [f64; 3],
    /// By rising length. Empty if tension mode is not going to be used.
    pub tension: ArrayVec<ScheduledPid, MAX_SCHEDULE_POINTS>,
}

/// Gains that turn an error into bench m/s². Any of them may be negative.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pid {
    #[schemars(range(min = -1e4, max = 1e4))]
    pub kp: f64,
    #[serde(default)]
    #[schemars(range(min = -1e4, max = 1e4))]
    pub ki: f64,
    #[schemars(range(min = -1e4, max = 1e4))]
    pub kd: f64,
}

impl std::fmt::Display for Pid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [kp, ki, kd] =
            [self.kp, self.ki, self.kd].map(|gain| format!("{gain:.3e}").parse().unwrap_or(gain));
        write!(f, "kp = {kp}, ki = {ki}, kd = {kd}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ScheduledPid {
    pub length_m: f64,
    pub pid: Pid,
}

impl Gains {
    /// Interpolated between the designed lengths, and held beyond them.
    pub fn tension_pid(&self, length_m: f64) -> Pid {
        let above = self.tension.partition_point(|point| point.length_m <= length_m);
        match (self.tension[..above].last(), self.tension.get(above)) {
            (Some(short), Some(long)) => {
                let share = (length_m - short.length_m) / (long.length_m - short.length_m);
                let mix =
                    |gain: fn(&Pid) -> f64| gain(&short.pid) + share * (gain(&long.pid) - gain(&short.pid));
                Pid { kp: mix(|pid| pid.kp), ki: mix(|pid| pid.ki), kd: mix(|pid| pid.kd) }
            }
            (Some(nearest), None) | (None, Some(nearest)) => nearest.pid,
            (None, None) => Pid::default(),
        }
    }
}
