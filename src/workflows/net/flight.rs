//! Simulates a throw, and samples the net's state along the way.

use super::contact::Contact;
use super::hull::Hull;
use super::mesh::Vec3;
use super::plan::{Plan, SAMPLES_PER_S};
use super::solver::{Load, Solver};

/// The time over which the pull on the corner masses ramps up, so that they hardly oscillate.
const PULL_RAMP_S: f64 = 0.3;

/// The measurements of the net at one time.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub t_s: f64,
    /// The area of the net's mouth, which is the polygon of the four corner masses.
    pub mouth_m2: f64,
    /// How far the centre of mass is from where it started.
    pub travel_m: f64,
    /// How far the centre knot is from where it would be if no thread had pulled it.
    pub centre_moved_m: f64,
    pub momentum_n_s: Vec3,
    /// The kinetic energy plus the threads' elastic energy.
    pub energy_j: f64,
    pub capture_quality: Option<f64>,
}

/// The simulated history of a throw.
pub struct Flight {
    /// The samples, starting with the one at launch.
    pub samples: Vec<Sample>,
    pub first_contact_s: Option<f64>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the solver diverged before {t_s} s, so there is no result; raise net.min_damping_ratio")]
pub struct Diverged {
    t_s: f64,
}

/// Simulates a throw. `observe` is called with each sample's time and the positions of all the nodes.
pub fn fly(plan: &Plan, mut observe: impl FnMut(f64, &[Vec3])) -> Result<Flight, Diverged> {
    let Plan { settings, mesh, step_s, .. } = plan;
    let mut solver = Solver::new(mesh, &settings.residual, *step_s);
    let mut contact =
        plan.target.as_ref().map(|target| Contact::new(target, &settings.target, mesh, *step_s));
    let pulls_n =
        mesh.corners.map(|corner| mesh.nodes[corner].position_m.normalize() * settings.net.corner_pull_n);
    let mut loads: Vec<Load> = Vec::new();
    let mut samples = Vec::new();
    for index in 0..=plan.samples {
        let t_s = index as f64 / SAMPLES_PER_S;
        let positions_m: Vec<_> = (0..mesh.nodes.len()).map(|node| solver.position_m(node)).collect();
        if !positions_m.iter().all(|position_m| position_m.norm() < 1e9) {
            return Err(Diverged { t_s });
        }
        samples.push(measure(plan, &solver, t_s, &positions_m));
        observe(t_s, &positions_m);
        for step in (0..plan.steps_per_sample).take_while(|_| index < plan.samples) {
            let now_s = t_s + step as f64 * step_s;
            loads.clear();
            if settings.net.corner_pull_n > 0.0 {
                let share = (now_s / PULL_RAMP_S).min(1.0);
                loads.extend(mesh.corners.into_iter().zip(pulls_n.map(|pull_n| pull_n * share)));
            }
            if let Some(contact) = &mut contact {
                contact.add_loads(&solver, now_s, &mut loads);
            }
            solver.step(&loads);
        }
    }
    let warnings = warnings(plan, &samples, contact.as_ref());
    Ok(Flight { samples, first_contact_s: contact.and_then(|contact| contact.first_s), warnings })
}

fn measure(plan: &Plan, solver: &Solver, t_s: f64, positions_m: &[Vec3]) -> Sample {
    let mesh = &plan.mesh;
    let (mut moment_kg_m, mut momentum_n_s, mut energy_j) =
        (Vec3::zeros(), Vec3::zeros(), solver.elastic_energy_j());
    for (index, node) in mesh.nodes.iter().enumerate() {
        let velocity_m_s = solver.velocity_m_s(index);
        moment_kg_m += positions_m[index] * node.mass_kg;
        momentum_n_s += velocity_m_s * node.mass_kg;
        energy_j += node.mass_kg * velocity_m_s.norm_squared() / 2.0;
    }
    let diagonal_m = |from: usize| positions_m[mesh.corners[from + 2]] - positions_m[mesh.corners[from]];
    let fall_m = Vec3::from(plan.settings.residual.gravity_m_s2) * t_s * t_s / 2.0;
    let square_m = &positions_m[..mesh.square_nodes];
    Sample {
        t_s,
        mouth_m2: diagonal_m(0).cross(&diagonal_m(1)).norm() / 2.0,
        travel_m: moment_kg_m.norm() / mesh.mass_kg(),
        centre_moved_m: (positions_m[mesh.centre] - mesh.nodes[mesh.centre].position_m - fall_m).norm(),
        momentum_n_s,
        energy_j,
        capture_quality: plan
            .target
            .as_ref()
            .map(|target| Hull::of(square_m).capture_quality(&target.hull(t_s))),
    }
}

/// Warnings that the result may be a numerical artefact.
fn warnings(plan: &Plan, samples: &[Sample], contact: Option<&Contact>) -> Vec<String> {
    let is_driven = plan.settings.net.corner_pull_n > 0.0
        || plan.settings.residual.gravity_m_s2 != [0.0; 3]
        || plan.target.as_ref().is_some_and(|target| target.top_speed_m_s > 0.0);
    let signs = [
        (
            !is_driven && samples.iter().any(|sample| sample.energy_j > 1.01 * samples[0].energy_j + 1e-12),
            "the net gained energy from nowhere, so the result is not reliable; raise net.min_damping_ratio",
        ),
        (
            contact.is_some_and(|contact| contact.deepest_share > 0.8),
            "a node sank to the middle of a part, and may have been pulled through it; raise target.stiffness_n_m",
        ),
    ];
    signs.into_iter().filter(|(is_seen, _)| *is_seen).map(|(_, warning)| warning.to_owned()).collect()
}
