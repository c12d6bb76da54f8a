//! Hybrid simulation: the measured tension drives a simulated mass, and the spool follows it.

use crate::controller::safety::SpoolRamp;
use crate::settings::Bench;
use crate::signals::{Fault, SpoolLaw};

/// The time constant with which the spool corrects its position error. It is long compared with the tether's
/// ringing.
const CATCH_UP_S: f64 = 2.0;
/// The fraction of the spool's acceleration limit that is assumed for braking at the end of the move.
const BRAKING_SHARE: f64 = 0.7;

/// The motion of the simulated mass.
#[derive(Debug, Default)]
pub struct VirtualMass {
    /// The mass's position, as a tether length, and its speed. It is `None` until it is initialised from the
    /// spool.
    motion: Option<(f64, f64)>,
    has_reached_end: bool,
}

impl VirtualMass {
    /// Advances the mass. Returns the spool's speed command, or `None` if the move has another law. It fails
    /// once the spool has fallen too far behind for the simulation to be valid.
    pub fn advance(
        &mut self,
        ramp: &SpoolRamp,
        measured_n: Option<f64>,
        bench: &Bench,
        elapsed_s: f64,
    ) -> Result<Option<f64>, Fault> {
        let Some((goal, SpoolLaw::VirtualMass { mass_kg, tension_n, lead_s })) =
            ramp.goal.and_then(|goal| Some((goal, goal.law?)))
        else {
            return Ok(None);
        };
        let braking_m = ramp.speed_m_s.max(0.0).powi(2) / (2.0 * BRAKING_SHARE * bench.spool.max_accel_m_s2);
        self.has_reached_end |= ramp.length_m + braking_m >= goal.length_m;
        let (length_m, speed_m_s) = self.motion.get_or_insert((ramp.length_m, ramp.speed_m_s));
        if self.has_reached_end {
            return Ok(Some(speed_m_s.max(0.0)));
        }
        let behind_m = *length_m + lead_s * *speed_m_s - ramp.length_m;
        if behind_m.abs() > bench.limits.spool_error_m {
            return Err(Fault::SpoolBehindMass);
        }
        let accel_m_s2 = measured_n.map_or(0.0, |measured_n| (measured_n - tension_n) / mass_kg);
        *speed_m_s += accel_m_s2 * elapsed_s;
        *length_m += *speed_m_s * elapsed_s;
        // Leading the speed is the same as driving the mass with T + lead × dT/dt, and needs no derivative.
        let asked_m_s = *speed_m_s + lead_s * accel_m_s2 + behind_m / CATCH_UP_S;
        if asked_m_s.is_finite() { Ok(Some(asked_m_s)) } else { Err(Fault::CommandNotFinite) }
    }
}
