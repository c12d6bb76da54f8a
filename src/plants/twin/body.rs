//! A rigid body, such as the floater, that slides and turns on the table, between compliant rails.

use super::space::Vec3;
use super::step_limit::{STABLE_RAD, StepLimit, longest_step_s};
use crate::settings::{BuiltBench, Flatness, PassiveBody};
use crate::signals::{BodyState, Pose, Vec2};

/// The default rail, for each kilogram of disc: it rings at 100 rad/s.
const RAIL_STIFFNESS_N_M_KG: f64 = 1e4;
const RAIL_DAMPING_RATIO: f64 = 0.3;
/// Metal on granite, without air.
const GROUNDED_FRICTION: f64 = 0.3;

/// What a body rests on.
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

/// What is constant about a body.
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
    /// The floater, without the part of its liquid that moves.
    pub fn of(built: &BuiltBench) -> Self {
        let floater = &built.floater;
        let mass_kg = floater.mass_kg - floater.slosh.map_or(0.0, |slosh| slosh.moving_mass_kg());
        let borne_kg = floater.mass_kg + floater.panel.map_or(0.0, |panel| panel.mass_kg);
        Self {
            inertia_kg_m2: floater.yaw_inertia_kg_m2(),
            attachment_m: built.twin.floater.attachment_m.into(),
            bearing_friction: floater.friction * (borne_kg / mass_kg),
            ..Self::disc(built, mass_kg, floater.diameter_m)
        }
    }

    pub fn passive(built: &BuiltBench, body: &PassiveBody) -> Self {
        let disc = Self::disc(built, body.mass_kg, body.diameter_m);
        Self { inertia_kg_m2: body.inertia_kg_m2.unwrap_or(disc.inertia_kg_m2), ..disc }
    }

    /// A part that the floater bears, and that touches neither the table nor a rail.
    pub fn carried(built: &BuiltBench, mass_kg: f64, inertia_kg_m2: f64) -> Self {
        let reach_m = Vec2::repeat(f64::INFINITY);
        Self { inertia_kg_m2, bearing_friction: 0.0, reach_m, ..Self::disc(built, mass_kg, 0.0) }
    }

    /// A uniform one, on the floater's kind of bearing.
    fn disc(built: &BuiltBench, mass_kg: f64, diameter_m: f64) -> Self {
        let (table, radius_m) = (&built.twin.table, diameter_m / 2.0);
        let rail_stiffness_n_m = table.rail_stiffness_n_m.unwrap_or(RAIL_STIFFNESS_N_M_KG * mass_kg);
        let rail_damping_ratio = table.rail_damping_ratio.unwrap_or(RAIL_DAMPING_RATIO);
        Self {
            mass_kg,
            inertia_kg_m2: mass_kg * radius_m * radius_m / 2.0,
            radius_m,
            attachment_m: Vec2::zeros(),
            rail_stiffness_n_m,
            rail_damping_n_s_m: 2.0 * rail_damping_ratio * (rail_stiffness_n_m * mass_kg).sqrt(),
            rail_friction: table.rail_friction,
            bearing_friction: built.floater.friction,
            drag_per_s: built.floater.drag_per_s,
            flatness: Some(built.table.flatness).filter(|top| !top.is_flat()),
            reach_m: Vec2::from(built.table.size_m).map(|side_m| (side_m - diameter_m) / 2.0),
        }
    }

    pub fn step_limit(&self) -> StepLimit {
        let step_s =
            longest_step_s(self.mass_kg, self.rail_stiffness_n_m, self.rail_damping_n_s_m, STABLE_RAD);
        StepLimit::new(step_s, "a disc's bounce on a rail")
    }

    /// The least mass that a force `arm_m` from the centre can feel, since it turns the body too.
    pub fn apparent_mass_kg(&self, arm_m: f64) -> f64 {
        1.0 / (1.0 / self.mass_kg + arm_m * arm_m / self.inertia_kg_m2)
    }
}

#[derive(Debug, Clone)]
pub struct Body {
    pub rigid: RigidBody,
    pub bearing: Bearing,
    pub pose: Pose,
    pub velocity_m_s: Vec2,
    pub yaw_rate_rad_s: f64,
    /// From the tether and the elements.
    pub load: Wrench,
}

impl Body {
    pub fn new(rigid: RigidBody, BodyState { pose, velocity_m_s, yaw_rate_rad_s }: BodyState) -> Self {
        Self {
            rigid,
            bearing: Bearing::Floating,
            pose,
            velocity_m_s,
            yaw_rate_rad_s,
            load: Wrench::default(),
        }
    }

    pub fn state(&self) -> BodyState {
        BodyState { pose: self.pose, velocity_m_s: self.velocity_m_s, yaw_rate_rad_s: self.yaw_rate_rad_s }
    }

    pub fn is_finite(&self) -> bool {
        (self.pose.x_m + self.pose.y_m + self.pose.yaw_rad + self.velocity_m_s.x + self.velocity_m_s.y)
            .is_finite()
    }

    /// Of the body's own point that is at `point_m` on the table.
    pub fn velocity_at_m_s(&self, point_m: Vec2) -> Vec2 {
        self.velocity_m_s
            + Vec2::new(self.pose.y_m - point_m.y, point_m.x - self.pose.x_m) * self.yaw_rate_rad_s
    }

    /// Adds a force through the centre to the load.
    pub fn push(&mut self, force_n: Vec2) {
        self.load.force_n.x += force_n.x;
        self.load.force_n.y += force_n.y;
    }

    pub fn push_at(&mut self, point_m: Vec2, force_n: Vec2) {
        self.push(force_n);
        self.load.torque_n_m += (point_m - self.pose.position_m()).perp(&force_n);
    }

    pub fn strike_at(&mut self, point_m: Vec2, impulse_n_s: Vec2) {
        self.velocity_m_s += impulse_n_s / self.rigid.mass_kg;
        self.yaw_rate_rad_s +=
            (point_m - self.pose.position_m()).perp(&impulse_n_s) / self.rigid.inertia_kg_m2;
    }

    pub fn shift(&mut self, offset_m: Vec2) {
        self.pose.x_m += offset_m.x;
        self.pose.y_m += offset_m.y;
    }

    /// From the centre to where the tether is tied.
    pub fn arm_m(&self) -> Vec2 {
        let at_m = self.rigid.attachment_m;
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

    /// Applies gravity, the load, the rails, drag and friction for `time_s`, without moving.
    pub fn kick(&mut self, time_s: f64, gravity_m_s2: Vec3) {
        let friction = match self.bearing {
            Bearing::Floating => self.rigid.bearing_friction,
            Bearing::Grounded => self.rigid.bearing_friction.max(GROUNDED_FRICTION),
            Bearing::Snagged => {
                (self.velocity_m_s, self.yaw_rate_rad_s) = (Vec2::zeros(), 0.0);
                return;
            }
        };
        let gain_m_s = (gravity_m_s2 + self.load.force_n * (1.0 / self.rigid.mass_kg)) * time_s;
        self.velocity_m_s.x += gain_m_s.x;
        self.velocity_m_s.y += gain_m_s.y;
        if let Some(top) = &self.rigid.flatness {
            self.velocity_m_s += Vec2::from(top.acceleration_m_s2([self.pose.x_m, self.pose.y_m])) * time_s;
        }
        if self.rigid.drag_per_s > 0.0 {
            self.velocity_m_s *= (-self.rigid.drag_per_s * time_s).exp();
        }
        self.yaw_rate_rad_s += self.load.torque_n_m * time_s / self.rigid.inertia_kg_m2;
        for (axis, position_m) in [self.pose.x_m, self.pose.y_m].into_iter().enumerate() {
            if position_m.abs() > self.rigid.reach_m[axis] {
                self.press_on_rail(axis, position_m, time_s);
            }
        }
        if friction > 0.0 {
            self.rub(friction * (-gain_m_s.z).max(0.0));
        }
    }

    fn press_on_rail(&mut self, axis: usize, position_m: f64, time_s: f64) {
        let body = &self.rigid;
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
            loss_m_s * self.rigid.mass_kg * (2.0 / 3.0 * self.rigid.radius_m) / self.rigid.inertia_kg_m2;
        self.yaw_rate_rad_s -= loss_rad_s.min(self.yaw_rate_rad_s.abs()).copysign(self.yaw_rate_rad_s);
    }
}
