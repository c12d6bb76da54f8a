//! Docking of the probe's tip in the cone: compliant contact with each wall, friction, and the latch.

use super::element::{Element, FLOATER, Inputs, Spring, left_of};
use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::{ACCURATE_RAD, StepLimit, longest_step_s};
use crate::settings::{Dock, Probe};
use crate::signals::{PayloadTruth, Vec2};

/// The highest tip speed for which the step must be short enough that the tip cannot tunnel through a wall.
const FASTEST_TIP_M_S: f64 = 1.0;
/// The limit on damping rate × step. Both walls and the latch can damp at once, and leapfrog is stable up to
/// a total of 2.
const DAMPING_PER_STEP: f64 = 0.5;

#[derive(Debug)]
pub struct DockContact {
    dock: Dock,
    probe: Probe,
    spring: Spring,
    step_s: f64,
    seat_m: Vec2,
    walls: [Wall; 2],
    latch: Option<Latch>,
    /// The total force on the tip from the walls and the latch.
    force_n: Vec2,
}

impl DockContact {
    pub fn new(dock: &Dock, probe: Probe, mass_kg: f64, step_s: f64) -> Self {
        Self {
            dock: *dock,
            probe,
            spring: Spring::new(dock.stiffness_n_m, dock.damping_ratio, mass_kg),
            step_s,
            seat_m: dock.seat_m(&probe),
            walls: dock.mouth_m().map(|edge_m| Wall::new(edge_m, dock.apex_m.into())),
            latch: None,
            force_n: Vec2::zeros(),
        }
    }

    /// Applies the walls' contact forces. Friction is a spring along the wall that slips at the Coulomb
    /// limit, so that a jammed tip does not creep.
    fn press_on_walls(&mut self, floater: &mut Body, tip_m: Vec2) {
        let Self { spring, step_s, .. } = *self;
        for wall in &mut self.walls {
            let Some((normal, depth_m)) = wall.touch(tip_m, self.probe.tip_radius_m) else { continue };
            let (point_m, tangent) = (tip_m - normal * self.probe.tip_radius_m, left_of(normal));
            let velocity_m_s = floater.velocity_at_m_s(point_m);
            let normal_n = spring.one_way_n(depth_m, -velocity_m_s.dot(&normal), step_s);

            let (slip_m_s, limit_n) = (velocity_m_s.dot(&tangent), self.dock.friction * normal_n);
            let limit_m = limit_n / spring.stiffness_n_m;
            wall.shear_m = (wall.shear_m + slip_m_s * step_s).max(-limit_m).min(limit_m);
            let grip_n = spring.stiffness_n_m * wall.shear_m + spring.damping_n_s_m * slip_m_s;

            let force_n = normal * normal_n - tangent * grip_n.max(-limit_n).min(limit_n);
            floater.push_at(point_m, force_n);
            self.force_n += force_n;
        }
    }

    fn hold_in_latch(&mut self, floater: &mut Body, tip_m: Vec2) {
        let (offset_m, velocity_m_s) = (tip_m - self.seat_m, floater.velocity_at_m_s(tip_m));
        let distance_m = offset_m.norm();
        if distance_m < self.dock.latch_distance_m && velocity_m_s.norm() < self.dock.latch_speed_m_s {
            self.latch.get_or_insert(Latch { play_m: distance_m, yaw_rad: floater.pose.yaw_rad });
        }
        let twist_n_m_rad = self.twist_n_m_rad();
        let Some(latch) = &mut self.latch else { return };
        latch.play_m = latch.play_m.min(distance_m);
        if distance_m > latch.play_m {
            let outward = offset_m / distance_m;
            let pull_n =
                self.spring.one_way_n(distance_m - latch.play_m, velocity_m_s.dot(&outward), self.step_s);
            floater.push_at(tip_m, -outward * pull_n);
            self.force_n -= outward * pull_n;
        }
        let damping_n_m_s =
            2.0 * self.dock.damping_ratio * (twist_n_m_rad * floater.rigid.inertia_kg_m2).sqrt();
        floater.load.torque_n_m -=
            twist_n_m_rad * (floater.pose.yaw_rad - latch.yaw_rad) + damping_n_m_s * floater.yaw_rate_rad_s;
    }

    /// The latch's yaw stiffness, which is the contact stiffness acting at the probe's length.
    fn twist_n_m_rad(&self) -> f64 {
        self.spring.stiffness_n_m * self.probe.length_m.powi(2)
    }
}

impl Element for DockContact {
    fn load(&mut self, bodies: &mut [Body], _inputs: &Inputs) {
        let floater = &mut bodies[FLOATER];
        let tip_m = self.probe.tip_m(floater.pose);
        self.force_n = Vec2::zeros();
        self.press_on_walls(floater, tip_m);
        self.hold_in_latch(floater, tip_m);
    }

    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit> {
        let mass_kg = bodies[FLOATER].rigid.apparent_mass_kg(self.probe.length_m + self.probe.tip_radius_m);
        let contact_s = longest_step_s(mass_kg, self.spring.stiffness_n_m, 0.0, ACCURATE_RAD)
            .min(longest_step_s(mass_kg, 0.0, self.spring.damping_n_s_m, DAMPING_PER_STEP));
        let crossing_s = self.probe.tip_radius_m / FASTEST_TIP_M_S;
        Some(if contact_s <= crossing_s {
            StepLimit::new(contact_s, "the probe's contact with the dock")
                .eased_by("lower dock.stiffness_n_m or dock.damping_ratio")
        } else {
            StepLimit::new(crossing_s, "so small a tip past the dock's walls")
                .eased_by("raise floater.probe.tip_radius_m")
        })
    }

    fn report(&self, _bodies: &[Body], truth: &mut PayloadTruth) {
        truth.contact_n += self.force_n.norm();
        truth.is_docked = self.latch.is_some();
    }

    #[cfg(test)]
    fn energy_j(&self, bodies: &[Body]) -> f64 {
        let pose = bodies[FLOATER].pose;
        let tip_m = self.probe.tip_m(pose);
        let in_walls_j = self.walls.map(|mut wall| {
            let depth_m = wall.touch(tip_m, self.probe.tip_radius_m).map_or(0.0, |(_, depth_m)| depth_m);
            self.spring.energy_j(depth_m.hypot(wall.shear_m))
        });
        let in_latch_j = self.latch.as_ref().map_or(0.0, |latch| {
            self.spring.energy_j((tip_m - self.seat_m).norm() - latch.play_m)
                + self.twist_n_m_rad() * (pose.yaw_rad - latch.yaw_rad).powi(2) / 2.0
        });
        in_walls_j[0] + in_walls_j[1] + in_latch_j
    }
}

/// The dock's latch: a ratchet that lets the tip move in but never out, and holds the yaw at which it closed.
/// It is passive, so it adds no energy.
#[derive(Debug)]
struct Latch {
    /// The closest that the tip has been to its seat.
    play_m: f64,
    yaw_rad: f64,
}

/// One wall of the cone, from an edge of the mouth to the apex. The tip can touch either side of it.
#[derive(Debug, Clone, Copy)]
struct Wall {
    edge_m: Vec2,
    along: Vec2,
    length_m: f64,
    /// Which face the tip is touching: 1 for the left, −1 for the right, and otherwise 0.
    side: f64,
    /// The deflection of the friction spring along the wall.
    shear_m: f64,
}

impl Wall {
    fn new(edge_m: Vec2, apex_m: Vec2) -> Self {
        let span_m = apex_m - edge_m;
        Self { edge_m, along: span_m.normalize(), length_m: span_m.norm(), side: 0.0, shear_m: 0.0 }
    }

    /// The contact normal and the penetration depth, if the tip touches the wall.
    fn touch(&mut self, tip_m: Vec2, radius_m: f64) -> Option<(Vec2, f64)> {
        let (offset_m, left) = (tip_m - self.edge_m, left_of(self.along));
        let (along_m, across_m) = (offset_m.dot(&self.along), offset_m.dot(&left));
        // A hard impact can take the tip's centre through the wall, which must still push it back the way it
        // came.
        if self.side * across_m < 0.0 && along_m > 0.0 {
            return Some((left * self.side, radius_m + across_m.abs()));
        }
        let nearest_m = along_m.max(0.0).min(self.length_m);
        let away_m = offset_m - self.along * nearest_m;
        if away_m.norm_squared() >= radius_m * radius_m {
            (self.side, self.shear_m) = (0.0, 0.0);
            return None;
        }
        self.side = if nearest_m == along_m { across_m.signum() } else { 0.0 };
        Some((away_m.try_normalize(0.0).unwrap_or(left), radius_m - away_m.norm()))
    }
}
