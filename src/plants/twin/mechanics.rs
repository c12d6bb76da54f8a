//! The bare physics of a bench: table, bodies, tether and spool, in the table's frame.

use super::body::{Body, Wrench};
use super::elements::{Assembly, Inputs};
use super::space::Vec3;
use super::spool::Spool;
use super::table::Table;
use super::tether::{Cylinder, Fibre, Obstacles, Surroundings, Tether};
use crate::settings::{BuiltBench, Start};
use crate::signals::{BodyState, GRAVITY_M_S2, PayloadTruth, Pose, Tilt, Vec2};

/// What the mechanics start from. The tether starts at rest between its ends, the liquid at rest in its tank,
/// and further bodies as the bench has them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct State {
    pub pose: Pose,
    pub velocity_m_s: Vec2,
    pub yaw_rate_rad_s: f64,
    /// Of the table top from true level: behind the lag, and with the level offset in it.
    pub tilt: Tilt,
    /// Of the legs behind the lag, in roll and pitch.
    pub tilt_rate_rad_s: Vec2,
    /// How far each leg has moved into its backlash, from the middle.
    pub play_rad: Vec2,
    /// Free and unstretched.
    pub length_m: f64,
    /// The panel's bend at its hinge.
    pub panel_rad: f64,
}

impl State {
    /// With the table truly at the start's tilt.
    pub fn at_start(built: &BuiltBench, start: &Start) -> Self {
        Self {
            pose: start.pose(),
            yaw_rate_rad_s: start.yaw_rate_deg_s.to_radians(),
            velocity_m_s: start.velocity_m_s.into(),
            tilt: Tilt::from_degrees([start.roll_deg, start.pitch_deg]),
            length_m: built.tether.length_m,
            panel_rad: start.panel_deg.to_radians(),
            ..Self::default()
        }
    }
}

#[derive(Debug)]
pub struct Mechanics {
    step_s: f64,
    dimensions: Dimensions,
    table: Table,
    spool: Spool,
    pub(super) assembly: Assembly,
    pub(super) tether: Option<Tether>,
    tied: bool,
    pull: Wrench,
    tension_n: f64,
}

/// The fixed dimensions of what surrounds the tether.
#[derive(Debug, Clone, Copy)]
struct Dimensions {
    table_half_size_m: Vec2,
    pivot_depth_m: Option<f64>,
    tie_height_m: f64,
    marker_lever_m: f64,
    floater_height_m: f64,
    pole_radius_m: f64,
    friction: f64,
}

impl Mechanics {
    /// The mechanics in `state`, for a bench that [`super::check_solver`] accepts.
    pub fn new(built: &BuiltBench, state: &State) -> Self {
        let effects = &built.twin;
        let floater = BodyState {
            pose: state.pose,
            velocity_m_s: state.velocity_m_s,
            yaw_rate_rad_s: state.yaw_rate_rad_s,
        };
        let mut mechanics = Self {
            step_s: effects.step_s,
            dimensions: Dimensions {
                table_half_size_m: Vec2::from(built.table.size_m) / 2.0,
                pivot_depth_m: effects.table.pivot_depth_m,
                tie_height_m: built.tether.height_m,
                marker_lever_m: built.camera.model.lever_m(),
                floater_height_m: effects.floater.height_m,
                pole_radius_m: effects.tether.pole_radius_m,
                friction: effects.tether.friction,
            },
            table: Table::new(built, state.tilt, state.tilt_rate_rad_s, state.play_rad),
            spool: Spool::new(built, state.length_m),
            assembly: Assembly::new(built, floater, state.panel_rad),
            tether: None,
            tied: built.tether.attached,
            pull: Wrench::default(),
            tension_n: 0.0,
        };
        let arm_m = mechanics.assembly.floater().arm_m();
        let around = mechanics.surroundings(arm_m);
        mechanics.tether = around.tip_m.map(|tip_m| {
            let mut tether =
                Tether::straight(fibre(built), state.length_m, effects.segments, around.anchor_m, tip_m);
            tether.settle(&around);
            tether
        });
        mechanics.read_tether(arm_m);
        mechanics.assembly.load(mechanics.pull);
        mechanics.spool.preload(mechanics.tension_n);
        mechanics
    }

    /// Advances by [`Self::step_s`]. `legs` are the motors' angles from their zero, without any
    /// level offset, and `length_m` is the true free length.
    ///
    /// The bodies take a leapfrog step, which keeps their energy. The tether follows the floater implicitly.
    pub fn step(&mut self, legs: Tilt, length_m: f64) {
        self.assembly.begin_step(self.step_s, self.table.gravity_m_s2());
        self.table.step(legs);
        self.spool.turn_to(length_m);
        if self.tether.is_some() {
            self.step_tether();
        }
        self.assembly.load(self.pull);
        self.assembly.end_step(self.step_s, self.table.gravity_m_s2());
    }

    /// Holds until the next call. The force is in the floater's own frame, and what is not finite fires nothing.
    pub fn command_thrust(&mut self, force_n: Vec2, torque_n_m: f64) {
        let is_finite = (force_n.norm() + torque_n_m).is_finite();
        let (force_n, torque_n_m) = if is_finite { (force_n, torque_n_m) } else { Default::default() };
        self.assembly.inputs = Inputs { force_n, torque_n_m, ..self.assembly.inputs };
    }

    /// `None` without payloads.
    pub fn payloads(&self) -> Option<PayloadTruth> {
        self.assembly.truth()
    }

    pub fn step_s(&self) -> f64 {
        self.step_s
    }

    pub fn state(&self) -> State {
        let BodyState { pose, velocity_m_s, yaw_rate_rad_s } = self.assembly.floater().state();
        State {
            pose,
            velocity_m_s,
            yaw_rate_rad_s,
            tilt: self.table.tilt(),
            tilt_rate_rad_s: self.table.rate_rad_s(),
            play_rad: self.table.play_rad(),
            length_m: self.spool.length_m(),
            panel_rad: self.payloads().map_or(0.0, |payloads| payloads.panel_rad),
        }
    }

    /// The pose that a faultless camera would report. One that is fixed to the lab sees the marker lean downhill.
    pub fn seen_pose(&self) -> Pose {
        self.seen_pose_of(self.assembly.floater())
    }

    pub(super) fn seen_pose_of(&self, disc: &Body) -> Pose {
        let (pose, downhill) = (disc.pose, self.table.gravity_m_s2());
        let lever_s2 = self.dimensions.marker_lever_m / GRAVITY_M_S2;
        Pose { x_m: pose.x_m + lever_s2 * downhill.x, y_m: pose.y_m + lever_s2 * downhill.y, ..pose }
    }

    /// In the free tether, at the anchor.
    pub fn tension_n(&self) -> f64 {
        self.tension_n
    }

    /// What the load cell feels: the tension, behind the spool's friction.
    pub fn load_n(&self) -> f64 {
        self.spool.load_n()
    }

    pub fn is_finite(&self) -> bool {
        self.assembly.bodies.iter().all(Body::is_finite) && self.tension_n.is_finite()
    }

    /// Cuts the tether at the floater. The rest falls, and hangs from the anchor.
    pub(super) fn cut_tether(&mut self) {
        self.tied = false;
    }

    fn step_tether(&mut self) {
        let arm_m = self.assembly.floater().arm_m();
        let around = self.surroundings(arm_m);
        if let Some(tether) = &mut self.tether {
            tether.wind_to(self.spool.length_m(), self.step_s);
            tether.step(self.step_s, &around);
        }
        self.read_tether(arm_m);
        self.spool.update_load(self.tension_n);
    }

    fn read_tether(&mut self, arm_m: Vec2) {
        let Some(tether) = &self.tether else { return };
        let gravity_m_s2 = self.table.gravity_m_s2();
        let tip_n = if self.tied { tether.tip_force_n(gravity_m_s2) } else { Vec3::ZERO };
        self.pull = Wrench {
            force_n: tether.forces_on_floater_n().fold(tip_n, |sum_n, force_n| sum_n + force_n),
            torque_n_m: arm_m.x * tip_n.y - arm_m.y * tip_n.x,
        };
        self.tension_n = tether.anchor_force_n(gravity_m_s2).norm();
    }

    fn surroundings(&self, arm_m: Vec2) -> Surroundings {
        let dimensions = &self.dimensions;
        let centre_m = self.assembly.floater().pose.position_m();
        let in_lab_m = self.spool.anchor_m();
        let anchor_m =
            dimensions.pivot_depth_m.map_or(in_lab_m, |depth_m| self.table.sees(in_lab_m, depth_m));
        let floater = (dimensions.floater_height_m > 0.0).then_some(Cylinder {
            centre_m,
            radius_m: self.assembly.floater().rigid.radius_m,
            top_m: dimensions.floater_height_m,
        });
        let pole = (dimensions.pole_radius_m > 0.0).then(|| {
            let outward = Vec3 { z: 0.0, ..anchor_m }.unit();
            let centre_m = (anchor_m + outward * dimensions.pole_radius_m).in_plane();
            Cylinder { centre_m, radius_m: dimensions.pole_radius_m, top_m: f64::INFINITY }
        });
        Surroundings {
            anchor_m,
            tip_m: self
                .tied
                .then(|| Vec3::above(centre_m, dimensions.tie_height_m) + Vec3::above(arm_m, 0.0)),
            gravity_m_s2: self.table.gravity_m_s2(),
            obstacles: Obstacles {
                table_half_size_m: dimensions.table_half_size_m,
                floater,
                pole,
                friction: dimensions.friction,
            },
        }
    }
}

/// The damping ratio is that of the floater's ring at the bench file's length: ζ = τω / 2.
pub(super) fn fibre(built: &BuiltBench) -> Fibre {
    let tether = &built.tether;
    let ring_rad_s = (tether.axial_rigidity_n() / (tether.length_m * built.floater.mass_kg)).sqrt();
    Fibre {
        axial_rigidity_n: tether.axial_rigidity_n(),
        line_density_kg_m: tether.line_density_kg_m(),
        retardation_s: 2.0 * tether.damping_ratio / ring_rad_s,
    }
}
