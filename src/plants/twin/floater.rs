//! The floater: a disc that slides and turns on the table, between compliant rails.

use super::space::Vec3;
use crate::settings::{BuiltBench, Flatness};
use crate::signals::{Pose, Vec2};

/// The default rail, for each kilogram of floater: it rings at 100 rad/s.
const RAIL_STIFFNESS_N_M_KG: f64 = 1e4;
const RAIL_DAMPING_RATIO: f64 = 0.3;
/// Metal on granite, without air.
const GROUNDED_FRICTION: f64 = 0.3;

/// What the floater rests on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Bearing {
    #[default]
    Floating,
    Grounded,
    /// It cannot move at all.
    Snagged,
}

/// A force through the centre, and a torque about it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wrench {
    pub force_n: Vec3,
    pub torque_n_m: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct RigidBody {
    pub mass_kg: f64,
    pub inertia_kg_m2: f64,
    pub radius_m: f64,
    pub attachment_m: Vec2,
    pub rail_stiffness_n_m: f64,
    pub rail_damping_n_s_m: f64,
    rail_friction: f64,
    bearing_friction: f64,
    drag_per_s: f64,
    /// `None` for a flat top.
    flatness: Option<Flatness>,
    reach_m: Vec2,
}

impl RigidBody {
    pub fn of(built: &BuiltBench) -> Self {
        let (mass_kg, radius_m) = (built.floater.mass_kg, built.floater.diameter_m / 2.0);
        let (table, floater) = (&built.twin.table, &built.twin.floater);
        let rail_stiffness_n_m = table.rail_stiffness_n_m.unwrap_or(RAIL_STIFFNESS_N_M_KG * mass_kg);
        let rail_damping_ratio = table.rail_damping_ratio.unwrap_or(RAIL_DAMPING_RATIO);
        Self {
            mass_kg,
            inertia_kg_m2: built.floater.yaw_inertia_kg_m2(),
            radius_m,
            attachment_m: floater.attachment_m.into(),
            rail_stiffness_n_m,
            rail_damping_n_s_m: 2.0 * rail_damping_ratio * (rail_stiffness_n_m * mass_kg).sqrt(),
            rail_friction: table.rail_friction,
            bearing_friction: built.floater.friction,
            drag_per_s: built.floater.drag_per_s,
            flatness: Some(built.table.flatness).filter(|top| !top.is_flat()),
            reach_m: built.reach_m(),
        }
    }

    /// The least mass that a force `arm_m` from the centre can feel, since it turns the floater too.
    pub fn apparent_mass_kg(&self, arm_m: f64) -> f64 {
        1.0 / (1.0 / self.mass_kg + arm_m * arm_m / self.inertia_kg_m2)
    }
}

#[derive(Debug, Clone)]
pub struct Floater {
    pub body: RigidBody,
    pub bearing: Bearing,
    pub pose: Pose,
    pub velocity_m_s: Vec2,
    pub yaw_rate_rad_s: f64,
}

impl Floater {
    /// From the centre to where the tether is tied.
    pub fn arm_m(&self) -> Vec2 {
        let at_m = self.body.attachment_m;
        if at_m.x == 0.0 && at_m.y == 0.0 {
            return at_m;
        }
        let (sin, cos) = self.pose.yaw_rad.sin_cos();
        Vec2::new(cos * at_m.x - sin * at_m.y, sin * at_m.x + cos * at_m.y)
    }

    pub fn drift(&mut self, time_s: f64) {
        self.pose.x_m += self.velocity_m_s.x * time_s;
        self.pose.y_m += self.velocity_m_s.y * time_s;
        self.pose.yaw_rad += self.yaw_rate_rad_s * time_s;
    }

    /// Applies gravity, the tether, the rails, drag and friction for `time_s`, without moving.
    pub fn kick(&mut self, time_s: f64, gravity_m_s2: Vec3, tether: Wrench) {
        let friction = match self.bearing {
            Bearing::Floating => self.body.bearing_friction,
            Bearing::Grounded => self.body.bearing_friction.max(GROUNDED_FRICTION),
            Bearing::Snagged => {
                (self.velocity_m_s, self.yaw_rate_rad_s) = (Vec2::zeros(), 0.0);
                return;
            }
        };
        let gain_m_s = (gravity_m_s2 + tether.force_n * (1.0 / self.body.mass_kg)) * time_s;
        self.velocity_m_s.x += gain_m_s.x;
        self.velocity_m_s.y += gain_m_s.y;
        if let Some(top) = &self.body.flatness {
            self.velocity_m_s += Vec2::from(top.acceleration_m_s2([self.pose.x_m, self.pose.y_m])) * time_s;
        }
        if self.body.drag_per_s > 0.0 {
            self.velocity_m_s *= (-self.body.drag_per_s * time_s).exp();
        }
        self.yaw_rate_rad_s += tether.torque_n_m * time_s / self.body.inertia_kg_m2;
        for (axis, position_m) in [self.pose.x_m, self.pose.y_m].into_iter().enumerate() {
            if position_m.abs() > self.body.reach_m[axis] {
                self.press_on_rail(axis, position_m, time_s);
            }
        }
        if friction > 0.0 {
            self.rub(friction * (-gain_m_s.z).max(0.0));
        }
    }

    fn press_on_rail(&mut self, axis: usize, position_m: f64, time_s: f64) {
        let body = self.body;
        let outward = Vec2::ith(axis, position_m.signum());
        let depth_m = position_m.abs() - body.reach_m[axis];
        let push_n =
            body.rail_stiffness_n_m * depth_m + body.rail_damping_n_s_m * self.velocity_m_s.dot(&outward);
        let push_n_s = push_n.max(0.0) * time_s;
        let along = Vec2::new(-outward.y, outward.x);
        let slip_m_s = self.velocity_m_s.dot(&along) + self.yaw_rate_rad_s * body.radius_m;
        let grip_n_s = (slip_m_s.abs() * body.apparent_mass_kg(body.radius_m))
            .min(body.rail_friction * push_n_s)
            .copysign(slip_m_s);
        self.velocity_m_s -= (outward * push_n_s + along * grip_n_s) / body.mass_kg;
        self.yaw_rate_rad_s -= grip_n_s * body.radius_m / body.inertia_kg_m2;
    }

    /// Coulomb friction takes up to `loss_m_s` of speed, and never reverses the motion.
    fn rub(&mut self, loss_m_s: f64) {
        let speed_m_s = Vec3::above(self.velocity_m_s, 0.0).norm();
        self.velocity_m_s *= if speed_m_s > loss_m_s { 1.0 - loss_m_s / speed_m_s } else { 0.0 };
        // Under a uniformly loaded disc, friction acts at two thirds of the radius.
        let loss_rad_s =
            loss_m_s * self.body.mass_kg * (2.0 / 3.0 * self.body.radius_m) / self.body.inertia_kg_m2;
        self.yaw_rate_rad_s -= loss_rad_s.min(self.yaw_rate_rad_s.abs()).copysign(self.yaw_rate_rad_s);
    }
}
