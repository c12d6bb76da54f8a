//! The longest step that a bench allows.
//!
//! The tether is integrated implicitly, and does not limit the step. The bodies are integrated explicitly, so
//! the step must resolve their oscillation on every spring.

use super::body::RigidBody;
use super::elements::Assembly;
use super::mechanics::fibre;
use super::step_limit::{ACCURATE_RAD, STABLE_RAD, StepLimit, longest_step_s};
use crate::settings::{Bench, BuiltBench, Problem};
use crate::signals::BodyState;

/// Refuses settings that the solver cannot handle, and names a step that would work.
pub fn check_solver(bench: &Bench) -> Result<(), Problem> {
    let built = bench.as_built()?;
    let step_s = built.twin.step_s;
    match limits(&built).into_iter().min_by(|a, b| a.step_s.total_cmp(&b.step_s)) {
        Some(limit) if step_s > limit.step_s * (1.0 + 1e-9) => Err(Problem::new(
            "twin.step_s",
            format!("{step_s} s is too long to follow {}", limit.motion),
            if limit.step_s >= 1e-6 {
                let otherwise = limit.remedy.map_or(String::new(), |remedy| format!(", or {remedy}"));
                format!("set twin.step_s = {} or less{otherwise}", round_down(limit.step_s))
            } else {
                let remedy = limit.remedy.unwrap_or("make that softer or the floater heavier");
                format!("no step is short enough, so {remedy}")
            },
        )),
        _ => Ok(()),
    }
}

fn limits(built: &BuiltBench) -> Vec<StepLimit> {
    let body = RigidBody::of(built);
    let mut limits = Vec::from_iter(Assembly::new(built, BodyState::default(), 0.0).step_limits());
    if built.tether.attached {
        let fibre = fibre(built);
        let mass_kg = body.apparent_mass_kg(body.attachment_m.norm());
        let on_tether_s = |length_m: f64, turn_rad| {
            let stiffness_n_m = fibre.axial_rigidity_n / length_m;
            longest_step_s(mass_kg, stiffness_n_m, stiffness_n_m * fibre.retardation_s, turn_rad)
        };
        let spacing_m = built.tether.length_m / built.twin.segments as f64;
        // A sudden pull meets the tether's wave impedance, which acts as a damper.
        let impedance_n_s_m = (fibre.axial_rigidity_n * fibre.line_density_kg_m).sqrt();
        limits.extend(
            [
                (on_tether_s(built.tether.length_m, ACCURATE_RAD), "the floater's ring on the tether"),
                (
                    on_tether_s(built.spool.min_length_m, STABLE_RAD),
                    "the floater's ring at spool.min_length_m",
                ),
                (
                    longest_step_s(mass_kg, 0.0, impedance_n_s_m, ACCURATE_RAD),
                    "so heavy a tether on this floater",
                ),
                (
                    0.5 * spacing_m / built.spool.max_speed_m_s,
                    "the spool at spool.max_speed_m_s with segments so short",
                ),
            ]
            .map(|(step_s, motion)| StepLimit::new(step_s, motion)),
        );
    }
    limits
}

/// Rounds down to 1, 2 or 5 times a power of ten, so that whole steps fit in a cycle.
fn round_down(limit_s: f64) -> f64 {
    let per_decade = 10_f64.powf(-limit_s.log10().floor());
    [5.0, 2.0].into_iter().find(|digit| *digit <= limit_s * per_decade).unwrap_or(1.0) / per_decade
}
