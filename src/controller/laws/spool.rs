//! Deployment and retrieval laws, which set the spool's speed.

use super::context::LawInputs;
use super::hcw::field;
use crate::signals::{Orbit, SpoolLaw, Vec2};

/// The final distance over which the proportional law holds a constant speed, since it would otherwise never
/// arrive.
const LAST_STRETCH_M: f64 = 2e-4;

/// The speed that the spool's law commands, positive to pay out, or `None` if the move has no law.
/// `free_orbit` is the orbit into which the floater has been released. A law that lacks an input commands
/// zero.
pub fn spool_speed_m_s(inputs: &LawInputs, free_orbit: Option<Orbit>) -> Option<f64> {
    let (goal, length_m) = (inputs.spool.goal?, inputs.spool.length_m);
    let left_m = goal.length_m - length_m;
    let speed_m_s = match goal.law? {
        SpoolLaw::Exponential { rate_per_s } => Some((rate_per_s * length_m).copysign(left_m)),
        SpoolLaw::Proportional { rate_per_s } => {
            Some((rate_per_s * left_m.abs().max(LAST_STRETCH_M)).copysign(left_m))
        }
        SpoolLaw::Threshold { tension_n } => (inputs.estimate)
            .filter(|estimate| (estimate.tether.tension_n > tension_n) == (left_m > 0.0))
            .map(|_| goal.speed_m_s.copysign(left_m)),
        // This law has a state, so `VirtualMass` computes it.
        SpoolLaw::VirtualMass { .. } => None,
        SpoolLaw::Tension { stiffness_n_m, damping_n_s_m } => {
            free_orbit.and_then(|orbit| kissel_m_s(inputs, &orbit, left_m, stiffness_n_m, damping_n_s_m))
        }
    };
    Some(speed_m_s.filter(|speed_m_s| speed_m_s.is_finite()).unwrap_or(0.0))
}

/// The spool speed for Kissel's law, T = 3mn²l + k(l − goal) + c·dl/dt.
///
/// The spool is speed-controlled, and feeding the load cell back to it would destabilise the tether's
/// ringing. So the spool instead follows the radial acceleration that the floater would have under this
/// tension.
#[inline(never)]
fn kissel_m_s(
    inputs: &LawInputs,
    orbit: &Orbit,
    left_m: f64,
    stiffness_n_m: Option<f64>,
    damping_n_s_m: Option<f64>,
) -> Option<f64> {
    let (estimate, spool, mass_kg) = (inputs.estimate?, inputs.spool, inputs.model.mass_kg);
    let gradient_n_m = 3.0 * mass_kg * orbit.mean_motion_rad_s.powi(2);
    let stiffness_n_m = stiffness_n_m.unwrap_or(gradient_n_m);
    let damping_n_s_m = damping_n_s_m.unwrap_or(2.0 * (stiffness_n_m * mass_kg).sqrt());
    let tension_n = gradient_n_m * spool.length_m - stiffness_n_m * left_m + damping_n_s_m * spool.speed_m_s;

    let (along, velocity_m_s) = (estimate.tether.direction, estimate.velocity_m_s);
    let orbital_m_s2 =
        field(orbit, estimate.position_m - Vec2::from(orbit.origin_m), velocity_m_s).dot(&along);
    let centrifugal_m_s2 = along.perp(&velocity_m_s).powi(2) / spool.length_m;
    Some(
        spool.speed_m_s + (orbital_m_s2 + centrifugal_m_s2 - tension_n.max(0.0) / mass_kg) * inputs.elapsed_s,
    )
}
