//! The longest step that a bench allows.
//!
//! The tether is implicit, and puts no limit on the step. The floater is explicit, so the step
//! must follow each spring that it can ring on.

use super::floater::RigidBody;
use super::mechanics::fibre;
use crate::settings::{Bench, BuiltBench, Problem};

/// Radians of a ring in one step. At this, its frequency is 0.4% high.
const ACCURATE_RAD: f64 = 0.3;
/// Half of what leapfrog can bear.
const STABLE_RAD: f64 = 1.0;

/// Refuses settings that the solver cannot handle, and names a step that would work.
pub fn check_solver(bench: &Bench) -> Result<(), Problem> {
    let built = bench.as_built()?;
    let step_s = built.twin.step_s;
    match limits(&built).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((limit_s, cause)) if step_s > limit_s * (1.0 + 1e-9) => Err(Problem::new(
            "twin.step_s",
            format!("{step_s} s is too long to follow {cause}"),
            if limit_s >= 1e-6 {
                format!("set twin.step_s = {} or less", round_down(limit_s))
            } else {
                "no step is short enough, so make that softer or the floater heavier".into()
            },
        )),
        _ => Ok(()),
    }
}

fn limits(built: &BuiltBench) -> Vec<(f64, &'static str)> {
    let body = RigidBody::of(built);
    let rail_s = longest_step_s(body.mass_kg, body.rail_stiffness_n_m, body.rail_damping_n_s_m, STABLE_RAD);
    let mut limits = vec![(rail_s, "the floater's bounce on a rail")];
    if built.tether.attached {
        let fibre = fibre(built);
        let mass_kg = body.apparent_mass_kg(body.attachment_m.norm());
        let on_tether_s = |length_m: f64, turn_rad| {
            let stiffness_n_m = fibre.axial_rigidity_n / length_m;
            longest_step_s(mass_kg, stiffness_n_m, stiffness_n_m * fibre.retardation_s, turn_rad)
        };
        let spacing_m = built.tether.length_m / built.twin.segments as f64;
        // A sudden pull feels the tether's wave impedance, which brakes like a damper.
        let impedance_n_s_m = (fibre.axial_rigidity_n * fibre.line_density_kg_m).sqrt();
        limits.extend([
            (on_tether_s(built.tether.length_m, ACCURATE_RAD), "the floater's ring on the tether"),
            (on_tether_s(built.spool.min_length_m, STABLE_RAD), "the floater's ring at spool.min_length_m"),
            (
                longest_step_s(mass_kg, 0.0, impedance_n_s_m, ACCURATE_RAD),
                "so heavy a tether on this floater",
            ),
            (
                0.5 * spacing_m / built.spool.max_speed_m_s,
                "the spool at spool.max_speed_m_s with segments so short",
            ),
        ]);
    }
    limits
}

/// The step in which a damped spring's fastest motion turns through `turn_rad`.
fn longest_step_s(mass_kg: f64, stiffness_n_m: f64, damping_n_s_m: f64, turn_rad: f64) -> f64 {
    turn_rad / (stiffness_n_m / mass_kg).sqrt().max(damping_n_s_m / mass_kg)
}

/// To 1, 2 or 5 times a power of ten, so that whole steps fit in a cycle.
fn round_down(limit_s: f64) -> f64 {
    let per_decade = 10_f64.powf(-limit_s.log10().floor());
    [5.0, 2.0].into_iter().find(|digit| *digit <= limit_s * per_decade).unwrap_or(1.0) / per_decade
}
