//! The inputs that every phase shares.

use crate::controller::estimation::{Attitude, Estimate, Model, ThrusterModel};
use crate::controller::safety::{Brake, DriveWatch, Findings};
use crate::settings::Bench;
use crate::signals::{Reply, SafetyGains};

/// The inputs that a phase may read in one cycle. The laws' gains are left out, so that a stop cannot use
/// them.
pub struct TickContext<'a> {
    pub clock_s: f64,
    pub elapsed_s: f64,
    pub bench: &'a Bench,
    pub model: &'a Model,
    pub safety: &'a SafetyGains,
    pub estimate: Option<&'a Estimate>,
    /// The thrusters' model and the attitude. It is `None` without thrusters, or while they or the yaw cannot
    /// be trusted.
    pub thrusters: Option<(&'a ThrusterModel, Attitude)>,
    pub is_docked: bool,
    /// The load cell's latest reading.
    pub tension_n: Option<f64>,
    pub drives: &'a DriveWatch,
    pub findings: &'a Findings,
    /// The external law's current reply.
    pub reply: Option<Reply>,
}

impl TickContext<'_> {
    pub fn brake(&self) -> Brake<'_> {
        Brake { model: self.model, gains: self.safety.brake }
    }
}
