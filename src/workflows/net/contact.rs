//! The forces between the net's nodes and the target.

use super::mesh::{Mesh, Vec3};
use super::settings::TargetSettings;
use super::solver::{Load, Solver};
use super::target::Target;

/// The speed margin in the contact search. A distant node is not checked again until it could reach the
/// target at this speed plus its own and the target's. A thread that snaps taut can accelerate a node that
/// much.
const FLICK_M_S: f64 = 50.0;
/// The number of steps between searches for the nodes near the target.
const SEARCH_STEPS: u32 = 16;

/// The contact model: a spring and a damper along the normal, and another pair tangentially up to the Coulomb
/// limit. The tangential spring lets a light node stick under a heavy load, where velocity-based friction
/// would creep.
pub struct Contact<'a> {
    target: &'a Target,
    settings: &'a TargetSettings,
    mesh: &'a Mesh,
    step_s: f64,
    steps_to_search: u32,
    near: Vec<usize>,
    /// For each node, the time before which it cannot touch the target.
    clear_until_s: Vec<f64>,
    /// For each node, the deflection of its tangential spring.
    shear_m: Vec<Vec3>,
    pub first_s: Option<f64>,
    /// The deepest penetration of a node's centre into a part, as a fraction of the distance to the part's
    /// middle.
    pub deepest_share: f64,
}

impl<'a> Contact<'a> {
    pub fn new(target: &'a Target, settings: &'a TargetSettings, mesh: &'a Mesh, step_s: f64) -> Self {
        Self {
            target,
            settings,
            mesh,
            step_s,
            steps_to_search: 0,
            near: Vec::new(),
            clear_until_s: vec![0.0; mesh.nodes.len()],
            shear_m: vec![Vec3::zeros(); mesh.nodes.len()],
            first_s: None,
            deepest_share: 0.0,
        }
    }

    /// Adds the forces for the step that begins at `t_s`.
    pub fn add_loads(&mut self, solver: &Solver, t_s: f64, loads: &mut Vec<Load>) {
        if self.steps_to_search == 0 {
            self.search(solver, t_s);
        }
        self.steps_to_search -= 1;
        let TargetSettings { stiffness_n_m, damping_ratio, friction, .. } = *self.settings;
        let pose = self.target.pose(t_s);
        for &index in &self.near {
            let (node, shear_m) = (&self.mesh.nodes[index], &mut self.shear_m[index]);
            let position_m = solver.position_m(index);
            let surface = self.target.proximity(&pose, position_m);
            let depth_m = node.radius_m - surface.distance_m;
            if depth_m <= 0.0 {
                *shear_m = Vec3::zeros();
                continue;
            }
            self.first_s.get_or_insert(t_s);
            self.deepest_share = self.deepest_share.max(-2.0 * surface.distance_m / surface.thickness_m);

            let across = |vector: Vec3| vector - surface.normal * surface.normal.dot(&vector);
            let velocity_m_s = solver.velocity_m_s(index) - self.target.velocity_m_s(position_m);
            let damping_n_s_m = 2.0 * damping_ratio * (stiffness_n_m * node.mass_kg).sqrt();
            let normal_n =
                (stiffness_n_m * depth_m - damping_n_s_m * surface.normal.dot(&velocity_m_s)).max(0.0);
            let limit_n = friction * normal_n;
            *shear_m = across(*shear_m + velocity_m_s * self.step_s).cap_magnitude(limit_n / stiffness_n_m);
            let friction_n =
                (*shear_m * stiffness_n_m + across(velocity_m_s) * damping_n_s_m).cap_magnitude(limit_n);
            loads.push((index, surface.normal * normal_n - friction_n));
        }
    }

    fn search(&mut self, solver: &Solver, t_s: f64) {
        self.steps_to_search = SEARCH_STEPS;
        self.near.clear();
        let (pose, next_s) = (self.target.pose(t_s), t_s + f64::from(SEARCH_STEPS) * self.step_s);
        for (index, until_s) in
            self.clear_until_s.iter_mut().enumerate().filter(|(_, until_s)| **until_s < next_s)
        {
            let gap_m = self.target.proximity(&pose, solver.position_m(index)).distance_m
                - self.mesh.nodes[index].radius_m;
            *until_s =
                t_s + gap_m / (FLICK_M_S + solver.velocity_m_s(index).norm() + self.target.top_speed_m_s);
            if *until_s < next_s {
                self.near.push(index);
            }
        }
    }
}
