//! One step of a scenario, which is also what an operator asks of the daemon.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::ChosenGains;
use crate::signals::{Mode, PositionLaw, SignalName};

/// A new goal, a spool move, new gains, or any of them together. Keys that start with `orbit_`
/// are in orbit units, and need a `[scale]`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    /// The time at which the step starts. By default it starts together with the step before.
    #[schemars(range(min = 0, max = 604_800))]
    pub at_s: Option<f64>,
    /// A condition that delays this step until it is met. Later steps are delayed by the same time.
    pub wait_for: Option<Wait>,
    /// The control mode. Without one, the previous step's goal stays active.
    pub mode: Option<Mode>,

    /// In tilt mode, the roll.
    pub roll_deg: Option<f64>,
    /// In tilt mode, the pitch.
    pub pitch_deg: Option<f64>,

    /// In position mode, the control law. The default is `lqr`.
    pub controller: Option<PositionLaw>,
    /// In position mode, the target position. In tension mode, the tether is held on the line from the anchor
    /// through this point, which by default is the table's centre.
    pub target_m: Option<[f64; 2]>,
    pub orbit_target_m: Option<[f64; 2]>,
    /// In position mode, the points to visit. The floater comes to rest at each.
    #[schemars(length(min = 1, max = 32))]
    pub waypoints: Option<Vec<StepWaypoint>>,
    /// In position mode, a CSV file of `t_s`, `x_m` and `y_m` to follow without stopping.
    pub trajectory: Option<PathBuf>,

    /// The yaw that the thrusters hold from this step on. The step must be in position, tension, orbit or
    /// external mode.
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: Option<f64>,

    /// In tension mode, the target tension.
    pub tension_n: Option<f64>,
    pub orbit_tension_n: Option<f64>,

    /// The duration of a linear ramp to the target, tilt or tension. Without it, the reference changes at
    /// once.
    #[schemars(range(min = 0, max = 604_800))]
    pub ramp_s: Option<f64>,
    /// An input shaper for the step, ramp or burn, so that it excites neither the tether's ringing nor the
    /// slosh.
    pub shaper: Option<ShaperKind>,
    /// The amplitudes of a sine that is added to the position, along x and y.
    pub amplitude_m: Option<[f64; 2]>,
    /// The amplitudes of a sine that is added to roll and pitch.
    pub amplitude_deg: Option<[f64; 2]>,
    /// The amplitude of a sine that is added to the tension.
    pub amplitude_n: Option<f64>,
    /// The sine's frequency, or the chirp's starting frequency.
    #[schemars(range(min = 1e-4, max = 500))]
    pub frequency_hz: Option<f64>,
    /// The chirp's final frequency. Together with `chirp_s`, it makes the sine a chirp.
    #[schemars(range(min = 1e-4, max = 500))]
    pub end_frequency_hz: Option<f64>,
    #[schemars(range(min = 0.01, max = 604_800))]
    pub chirp_s: Option<f64>,

    /// The orbit's mean motion. It switches orbital forces on, in orbit, position, tension or external mode.
    #[schemars(range(min = 0, max = 10))]
    pub mean_motion_rad_s: Option<f64>,
    #[schemars(range(min = 0, max = 10))]
    pub orbit_mean_motion_rad_s: Option<f64>,
    /// The point on the bench that represents the reference orbit. The default is the table's centre.
    #[schemars(inner(range(min = -100, max = 100)))]
    pub origin_m: Option<[f64; 2]>,
    /// In orbit mode, the time allowed for steering the floater to its release state.
    #[schemars(range(min = 0, max = 604_800))]
    pub release_after_s: Option<f64>,
    pub release_position_m: Option<[f64; 2]>,
    pub orbit_release_position_m: Option<[f64; 2]>,
    pub release_velocity_m_s: Option<[f64; 2]>,
    pub orbit_release_velocity_m_s: Option<[f64; 2]>,
    /// In orbit mode, a burn: a sudden change of velocity along x and y.
    pub delta_v_m_s: Option<[f64; 2]>,
    pub orbit_delta_v_m_s: Option<[f64; 2]>,

    /// The free tether length to which the spool winds, and at which it stops.
    pub length_m: Option<f64>,
    pub orbit_length_m: Option<f64>,
    #[schemars(range(min = 1e-5))]
    pub spool_speed_m_s: Option<f64>,
    #[schemars(range(min = 1e-4))]
    pub spool_speed_rpm: Option<f64>,
    /// The law that sets the spool's speed on its way to `length_m`. A spool speed in the same step is its
    /// speed limit.
    pub spool_law: Option<StepSpoolLaw>,

    /// The gains to use from this step on.
    #[serde(flatten)]
    pub gains: ChosenGains,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepWaypoint {
    /// The arrival time, from the start of the step.
    #[schemars(range(min = 0, max = 604_800))]
    pub after_s: f64,
    pub target_m: Option<[f64; 2]>,
    pub orbit_target_m: Option<[f64; 2]>,
}

/// A law of deployment or retrieval.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepSpoolLaw {
    pub kind: SpoolLawKind,
    /// The rate of an `exponential` or `proportional` law. The spool turns toward `length_m`, whatever the
    /// sign.
    #[schemars(range(min = -100, max = 100))]
    pub rate_per_s: Option<f64>,
    /// The simulated mass of a `virtual_mass` law.
    #[schemars(range(min = 1e-3, max = 1e6))]
    pub mass_kg: Option<f64>,
    /// The switching tension of a `threshold` law. For `virtual_mass`, it is a constant force that holds the
    /// mass back, by default zero.
    #[schemars(range(min = 1e-6, max = 10_000))]
    pub tension_n: Option<f64>,
    /// The gain of a `tension` law on the length error. The default is 3 m n², for the floater's mass m and
    /// the mean motion n.
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub stiffness_n_m: Option<f64>,
    /// The gain of a `tension` law on the length's rate. The default gives critical damping.
    #[schemars(range(min = 0, max = 1e6))]
    pub damping_n_s_m: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SpoolLawKind {
    /// The speed is `rate_per_s` times the length.
    Exponential,
    /// The speed is `rate_per_s` times the length still to go.
    Proportional,
    /// Pays out only above `tension_n`, and reels in only below it.
    Threshold,
    /// Kissel's law: the tension is a linear function of the length and its rate.
    Tension,
    /// Hybrid simulation: the measured tension pulls a simulated mass of `mass_kg`, which the spool follows.
    VirtualMass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShaperKind {
    /// Zero vibration: two impulses for each mode, half its period apart.
    Zv,
    /// Zero vibration and derivative: ZV applied twice. It takes twice as long, and is more robust to an
    /// error in the frequency.
    Zvd,
}

/// A condition to wait for: a signal within bounds.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    pub signal: SignalName,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// How long the signal must stay within the bounds.
    #[serde(default)]
    #[schemars(range(min = 0, max = 604_800))]
    pub hold_s: f64,
    /// The longest wait, after which the run fails.
    #[schemars(range(min = 0.001, max = 604_800))]
    pub timeout_s: f64,
}
