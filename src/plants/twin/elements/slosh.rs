//! A liquid's first slosh mode, modelled as part of its mass on a spring to the tank's axis.

use super::element::{Element, FLOATER, Inputs, Spring, reduced_mass_kg};
use crate::plants::twin::body::{Body, RigidBody};
use crate::plants::twin::step_limit::{ACCURATE_RAD, StepLimit, longest_step_s};
use crate::settings::{BuiltBench, Slosh};
use crate::signals::{PayloadTruth, Vec2};

#[derive(Debug)]
pub struct Liquid {
    /// The moving mass's index among the bodies.
    body: usize,
    spring: Spring,
}

impl Liquid {
    /// Adds the moving mass, at rest in the middle of its tank.
    pub fn add_to(bodies: &mut Vec<Body>, built: &BuiltBench, slosh: &Slosh) -> Self {
        let mass_kg = slosh.moving_mass_kg();
        // No torque acts on a point mass, so its inertia is arbitrary.
        let mut liquid = Body::new(RigidBody::carried(built, mass_kg, 1.0), bodies[FLOATER].state());
        liquid.yaw_rate_rad_s = 0.0;
        bodies.push(liquid);
        Self {
            body: bodies.len() - 1,
            spring: Spring::new(slosh.stiffness_n_m(), slosh.damping_ratio, mass_kg),
        }
    }

    fn offset_m(&self, bodies: &[Body]) -> Vec2 {
        bodies[self.body].pose.position_m() - bodies[FLOATER].pose.position_m()
    }
}

impl Element for Liquid {
    fn load(&mut self, bodies: &mut [Body], _inputs: &Inputs) {
        self.spring.join(
            bodies,
            [FLOATER, self.body],
            bodies[FLOATER].pose.position_m(),
            self.offset_m(bodies),
        );
    }

    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit> {
        let mass_kg = reduced_mass_kg(bodies[FLOATER].rigid.mass_kg, bodies[self.body].rigid.mass_kg);
        let step_s =
            longest_step_s(mass_kg, self.spring.stiffness_n_m, self.spring.damping_n_s_m, ACCURATE_RAD);
        Some(StepLimit::new(step_s, "the liquid's slosh").eased_by("raise floater.slosh.radius_m"))
    }

    fn report(&self, bodies: &[Body], truth: &mut PayloadTruth) {
        truth.slosh_m = self.offset_m(bodies);
    }

    #[cfg(test)]
    fn energy_j(&self, bodies: &[Body]) -> f64 {
        self.spring.energy_j(self.offset_m(bodies).norm())
    }
}
