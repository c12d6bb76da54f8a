//! The bodies on the table, and the force elements between them.

use super::dock::DockContact;
use super::element::{Element, FLOATER, Inputs};
use super::gravity_gradient::GravityGradient;
use super::impact::Impact;
use super::link::Thread;
use super::panel::Hinge;
use super::slosh::Liquid;
use super::thrusters::ThrusterSet;
use crate::plants::twin::body::{Body, RigidBody, Wrench};
use crate::plants::twin::space::Vec3;
use crate::plants::twin::step_limit::StepLimit;
use crate::settings::BuiltBench;
use crate::signals::{BodyState, PayloadTruth, Pose};

/// All the simulated bodies and force elements. Without payloads, this is just the floater.
#[derive(Debug)]
pub struct Assembly {
    /// The floater, then the additional discs, then the parts that the floater carries.
    pub bodies: Vec<Body>,
    pub inputs: Inputs,
    elements: Vec<Box<dyn Element>>,
    discs: usize,
}

impl Assembly {
    /// Builds the assembly with the panel bent by `panel_rad`, and the additional discs in their starting
    /// states from `built`.
    pub fn new(built: &BuiltBench, floater: BodyState, panel_rad: f64) -> Self {
        let step_s = built.twin.step_s;
        let mut bodies = vec![Body::new(RigidBody::of(built), floater)];
        bodies.extend(built.bodies.iter().map(|body| {
            let pose = Pose { x_m: body.position_m[0], y_m: body.position_m[1], yaw_rad: 0.0 };
            let state = BodyState { pose, velocity_m_s: body.velocity_m_s.into(), yaw_rate_rad_s: 0.0 };
            Body::new(RigidBody::passive(built, body), state)
        }));
        let discs = bodies.len();

        let mut elements: Vec<Box<dyn Element>> = Vec::new();
        if let Some(thrusters) = &built.floater.thrusters {
            elements.push(Box::new(ThrusterSet::new(thrusters, step_s)));
        }
        if let Some((dock, probe)) = built.dock.zip(built.floater.probe) {
            elements.push(Box::new(DockContact::new(&dock, probe, built.floater.mass_kg, step_s)));
        }
        if let Some(slosh) = &built.floater.slosh {
            elements.push(Box::new(Liquid::add_to(&mut bodies, built, slosh)));
        }
        if let Some(panel) = &built.floater.panel {
            elements.push(Box::new(Hinge::add_to(&mut bodies, built, panel, panel_rad)));
        }
        for thread in (0..built.links.len()).filter_map(|link| Thread::new(built, link, &bodies)) {
            elements.push(Box::new(thread));
        }
        for second in 1..discs {
            elements.push(Box::new(GravityGradient { body: second }));
            for first in 0..second {
                elements.push(Box::new(Impact::new(built, [first, second])));
            }
        }
        Self { bodies, inputs: Inputs::default(), elements, discs }
    }

    pub fn floater(&self) -> &Body {
        &self.bodies[FLOATER]
    }

    pub fn floater_mut(&mut self) -> &mut Body {
        &mut self.bodies[FLOATER]
    }

    /// The additional discs, in the bench file's order.
    pub fn passive_bodies(&self) -> &[Body] {
        &self.bodies[1..self.discs]
    }

    /// The first half of a leapfrog step: a half kick, and a drift to the positions at the step's end.
    pub fn begin_step(&mut self, step_s: f64, gravity_m_s2: Vec3) {
        for body in &mut self.bodies {
            body.kick(step_s / 2.0, gravity_m_s2);
            body.drift(step_s);
        }
    }

    /// Computes the load on every body, given the tether's `pull` on the floater.
    pub fn load(&mut self, pull: Wrench) {
        self.bodies[FLOATER].load = pull;
        self.bodies[1..].iter_mut().for_each(|body| body.load = Wrench::default());
        self.elements.iter_mut().for_each(|element| element.load(&mut self.bodies, &self.inputs));
    }

    /// The second half of a leapfrog step: a half kick with the new loads, and then collisions.
    pub fn end_step(&mut self, step_s: f64, gravity_m_s2: Vec3) {
        self.bodies.iter_mut().for_each(|body| body.kick(step_s / 2.0, gravity_m_s2));
        self.elements.iter_mut().for_each(|element| element.collide(&mut self.bodies));
    }

    pub fn step_limits(&self) -> impl Iterator<Item = StepLimit> {
        let of_elements = self.elements.iter().filter_map(|element| element.step_limit(&self.bodies));
        self.bodies[..self.discs].iter().map(|disc| disc.rigid.step_limit()).chain(of_elements)
    }

    /// The payloads' true state, or `None` without payloads.
    pub fn truth(&self) -> Option<PayloadTruth> {
        (!self.elements.is_empty()).then(|| {
            let mut truth = PayloadTruth::default();
            truth
                .discs
                .iter_mut()
                .zip(&self.bodies[..self.discs])
                .for_each(|(state, disc)| *state = disc.state());
            self.elements.iter().for_each(|element| element.report(&self.bodies, &mut truth));
            truth
        })
    }

    /// The energy stored in the elements' springs.
    #[cfg(test)]
    pub fn stored_energy_j(&self) -> f64 {
        self.elements.iter().map(|element| element.energy_j(&self.bodies)).sum()
    }
}
