//! Controller gains. They are designed outside the cycle's thread, and replaced as a whole.

use arrayvec::ArrayVec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most tether lengths in the tension loop's gain schedule.
pub const MAX_SCHEDULE_POINTS: usize = 8;

/// The coefficients that the safe stop, the look-ahead and the estimator use. They are fixed when a cycle is
/// built.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct SafetyGains {
    /// The mean time from a command leaving the cycle until the legs act on it.
    pub command_delay_s: f64,
    /// The brake's gains on velocity, acceleration and jerk.
    pub brake: [f64; 3],
}

/// The coefficients of the control laws.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    /// The safety gains of the same design, to build a cycle with. A running cycle ignores them.
    #[serde(flatten)]
    pub safety: SafetyGains,
    /// The LQR's gain matrix. Its rows are x and y. Its columns are position, velocity, the table's
    /// acceleration and its jerk, each x then y.
    pub lqr: [[f64; 8]; 2],
    /// The limit at which the LQR's position error is clamped, which bounds the speed and overshoot of a long
    /// move.
    pub lqr_max_error_m: f64,
    pub position_pid: Pid,
    pub pid_max_error_m: f64,
    /// The tension loop's gain schedule, by increasing length. It is empty if tension mode will not be used.
    pub tension: ArrayVec<ScheduledPid, MAX_SCHEDULE_POINTS>,
}

/// PID gains, from an error to an acceleration in bench m/s². Any of them may be negative.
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

/// The tension gains for one tether length.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ScheduledPid {
    pub length_m: f64,
    pub pid: Pid,
}

impl Gains {
    /// The tension gains, interpolated between the designed lengths, and held beyond them.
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
