//! A panel on the floater's rim, modelled as a separate rod with a pin and a torsion spring at its root.

use super::element::{Element, FLOATER, Inputs, Spring, direction, left_of, reduced_mass_kg};
use crate::plants::twin::body::{Body, RigidBody};
use crate::plants::twin::step_limit::StepLimit;
use crate::settings::{BuiltBench, Panel};
use crate::signals::{BodyState, PayloadTruth, Pose, Vec2};

/// The pin spring's natural frequency, in radians per step. This is as stiff as the integrator can follow.
const PIN_RAD: f64 = 0.5;
const PIN_DAMPING_RATIO: f64 = 0.3;
/// The panel's highest natural frequency, in radians per step. At a tenth of the pin's, it is within 0.5% of
/// that on a rigid pin.
const SWING_RAD: f64 = PIN_RAD / 10.0;

#[derive(Debug)]
pub struct Hinge {
    /// The rod's index among the bodies.
    body: usize,
    mount_rad: f64,
    half_length_m: f64,
    pin: Spring,
    stiffness_n_m_rad: f64,
    damping_n_m_s: f64,
}

impl Hinge {
    /// Adds the rod, bent by `bend_rad` and moving with the floater.
    pub fn add_to(bodies: &mut Vec<Body>, built: &BuiltBench, panel: &Panel, bend_rad: f64) -> Self {
        let (floater, rod) =
            (&bodies[FLOATER], RigidBody::carried(built, panel.mass_kg, panel.inertia_kg_m2()));
        let (mount_rad, half_length_m) = (panel.mount_deg.to_radians(), panel.length_m / 2.0);
        let pin_kg = reduced_mass_kg(
            floater.rigid.apparent_mass_kg(floater.rigid.radius_m),
            rod.apparent_mass_kg(half_length_m),
        );
        let about_root_kg_m2 = rod.inertia_kg_m2 + rod.mass_kg * half_length_m.powi(2);
        let hinge = Self {
            body: bodies.len(),
            mount_rad,
            half_length_m,
            pin: Spring::new(pin_kg * (PIN_RAD / built.twin.step_s).powi(2), PIN_DAMPING_RATIO, pin_kg),
            stiffness_n_m_rad: panel.hinge_n_m_rad,
            damping_n_m_s: 2.0 * panel.damping_ratio * (panel.hinge_n_m_rad * about_root_kg_m2).sqrt(),
        };
        let yaw_rad = floater.pose.yaw_rad + mount_rad + bend_rad;
        let centre_m = hinge.mount_m(floater) + direction(yaw_rad) * half_length_m;
        let state = BodyState {
            pose: Pose { x_m: centre_m.x, y_m: centre_m.y, yaw_rad },
            velocity_m_s: floater.velocity_m_s
                + left_of(centre_m - floater.pose.position_m()) * floater.yaw_rate_rad_s,
            yaw_rate_rad_s: floater.yaw_rate_rad_s,
        };
        bodies.push(Body::new(rod, state));
        hinge
    }

    fn mount_m(&self, floater: &Body) -> Vec2 {
        floater.pose.position_m() + direction(floater.pose.yaw_rad + self.mount_rad) * floater.rigid.radius_m
    }

    fn root_m(&self, rod: &Body) -> Vec2 {
        rod.pose.position_m() - direction(rod.pose.yaw_rad) * self.half_length_m
    }

    fn bend_rad(&self, bodies: &[Body]) -> f64 {
        bodies[self.body].pose.yaw_rad - bodies[FLOATER].pose.yaw_rad - self.mount_rad
    }
}

impl Element for Hinge {
    fn load(&mut self, bodies: &mut [Body], _inputs: &Inputs) {
        let mount_m = self.mount_m(&bodies[FLOATER]);
        self.pin.join(bodies, [FLOATER, self.body], mount_m, self.root_m(&bodies[self.body]) - mount_m);
        let rate_rad_s = bodies[self.body].yaw_rate_rad_s - bodies[FLOATER].yaw_rate_rad_s;
        let torque_n_m = self.stiffness_n_m_rad * self.bend_rad(bodies) + self.damping_n_m_s * rate_rad_s;
        bodies[FLOATER].load.torque_n_m += torque_n_m;
        bodies[self.body].load.torque_n_m -= torque_n_m;
    }

    /// The limit for the rod and the floater turning about their own centres, as they would without the pin.
    /// No swing is faster than that.
    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit> {
        let per_kg_m2 =
            [FLOATER, self.body].map(|body| 1.0 / bodies[body].rigid.inertia_kg_m2).iter().sum::<f64>();
        let step_s = (SWING_RAD / (self.stiffness_n_m_rad * per_kg_m2).sqrt())
            .min(PIN_RAD / (self.damping_n_m_s * per_kg_m2));
        Some(StepLimit::new(step_s, "the panel's swing").eased_by("lower floater.panel.hinge_n_m_rad"))
    }

    fn report(&self, bodies: &[Body], truth: &mut PayloadTruth) {
        truth.panel_rad = self.bend_rad(bodies);
    }

    #[cfg(test)]
    fn energy_j(&self, bodies: &[Body]) -> f64 {
        self.pin.energy_j((self.root_m(&bodies[self.body]) - self.mount_m(&bodies[FLOATER])).norm())
            + self.stiffness_n_m_rad * self.bend_rad(bodies).powi(2) / 2.0
    }
}
