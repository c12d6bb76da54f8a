//! The faults of the floater's motion: too fast, heading for a rail or a snap load, off its tether, or not
//! following the tilt.

use super::brake::PathPoint;
use super::{Brake, Findings};
use crate::controller::estimation::{Estimate, Model};
use crate::settings::{Bench, Limits};
use crate::signals::{Blocker, Fault, Mode, Vec2};

/// The least distance from the rails that a predicted stop must keep.
pub const RAIL_MARGIN_M: f64 = 0.005;
/// A floater may rest on a rail, or drift against one this slowly.
const HARMLESS_SPEED_M_S: f64 = 0.012;
/// The fraction of the tension limit at which the look-ahead trips, so that the brake still keeps a snap load
/// under the limit.
pub const SNAP_SHARE: f64 = 0.8;
const BROKEN_PAST_M: f64 = 0.008;
/// The fraction of the applied acceleration that may stay unexplained. A snagged floater shows a disturbance
/// as large as the whole of it.
const UNEXPLAINED_SHARE: f64 = 0.5;

/// The monitor of the floater's estimated motion.
#[derive(Debug)]
pub struct MotionWatch {
    model: Model,
    limits: Limits,
    unexplained_s: f64,
    loose_s: f64,
    pulled_s: f64,
    last_command_m_s2: Option<Vec2>,
}

impl MotionWatch {
    pub fn new(bench: &Bench) -> Self {
        Self {
            model: Model::of(bench),
            limits: bench.limits.clone(),
            unexplained_s: 0.0,
            loose_s: 0.0,
            pulled_s: 0.0,
            last_command_m_s2: None,
        }
    }

    pub fn forget(&mut self) {
        (self.unexplained_s, self.loose_s, self.pulled_s) = (0.0, 0.0, 0.0);
        self.last_command_m_s2 = None;
    }

    pub fn watch_speed(&self, estimate: &Estimate, findings: &mut Findings) {
        findings.add_if_above(Fault::OverSpeed, None, estimate.velocity_m_s.norm(), self.limits.speed_m_s);
    }

    /// Looks for forces that the tilt and the tether do not explain.
    pub fn watch_forces(
        &mut self,
        estimate: &Estimate,
        trusts_load_cell: bool,
        elapsed_s: f64,
        findings: &mut Findings,
    ) {
        let (model, tether) = (&self.model, &estimate.tether);
        let lasted_s = |so_far_s: f64, present: bool| if present { so_far_s + elapsed_s } else { 0.0 };

        // Without a load cell the tension is unknown, so only the component across the tether is checked.
        let may_be_taut = tether.near_end && !trusts_load_cell;
        let judged = |vector: Vec2| {
            if may_be_taut { vector - tether.direction * vector.dot(&tether.direction) } else { vector }
        };
        let unexplained_m_s2 = judged(estimate.disturbance_m_s2).norm();
        let unexplained = unexplained_m_s2
            > self
                .limits
                .disturbance_m_s2
                .max(UNEXPLAINED_SHARE * (judged(estimate.table_m_s2).norm() + estimate.thrust_m_s2.norm()));
        self.unexplained_s = lasted_s(self.unexplained_s, unexplained);
        if self.unexplained_s > 0.4 + model.lag_s / 4.0 {
            findings.add(Fault::NotFollowingTilt, None, unexplained_m_s2);
        }

        let pulled =
            model.tethered && !tether.near_end && tether.tension_n.abs() > 2.0 * self.limits.slack_tension_n;
        self.pulled_s = lasted_s(self.pulled_s, pulled);
        if self.pulled_s > 0.5 {
            findings.add(Fault::UnexpectedTension, None, tether.tension_n);
        }

        let past_m =
            tether.distance_m - tether.found_end_m.unwrap_or(tether.length_m + model.tether_search_m);
        self.loose_s = lasted_s(
            self.loose_s,
            model.tethered && trusts_load_cell && !tether.taut && past_m > BROKEN_PAST_M,
        );
        if self.loose_s > 0.1 {
            findings.add(Fault::TetherBroken, None, past_m);
        }
    }

    /// Predicts a stop that begins now, and trips at the last moment from which the brake still succeeds.
    pub fn look_ahead(
        &mut self,
        brake: &Brake,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        mode: Mode,
        findings: &mut Findings,
    ) {
        // Extrapolate an open-loop tilt that is still changing, since slow legs take as long again to come
        // back.
        let last_m_s2 = self.last_command_m_s2.replace(commanded_m_s2).filter(|_| mode == Mode::Tilt);
        let next_m_s2 = last_m_s2.map_or(commanded_m_s2, |last_m_s2| commanded_m_s2 * 2.0 - last_m_s2);
        let room_m = (self.clear_m() - estimate.position_m.abs()).min();
        let bound = brake.stop_bound(estimate, commanded_m_s2, next_m_s2);
        if !bound.is_some_and(|bound| bound.snap_n < self.max_snap_n() && bound.distance_m < room_m) {
            self.check_path(brake.stopping_path(estimate, commanded_m_s2, next_m_s2), estimate, findings);
        }
    }

    /// How far from the table's centre a stop may go, along x and y.
    fn clear_m(&self) -> Vec2 {
        self.model.reach_m.add_scalar(-RAIL_MARGIN_M)
    }

    fn max_snap_n(&self) -> f64 {
        SNAP_SHARE * self.limits.tension_n
    }

    /// Looks for the first rail or snap load on a stopping path that begins at `estimate`.
    #[inline(never)]
    fn check_path(
        &self,
        path: impl Iterator<Item = PathPoint>,
        estimate: &Estimate,
        findings: &mut Findings,
    ) {
        let (clear_m, mut peak_m_s) = (self.clear_m(), Vec2::zeros());
        for point in path {
            if point.snap_n > self.max_snap_n() {
                return findings.add(Fault::SnapAhead, None, point.snap_n);
            }
            let outward_m_s = point.velocity_m_s.component_mul(&point.position_m.map(f64::signum));
            peak_m_s = peak_m_s.sup(&outward_m_s);
            let hits = |axis: &usize| {
                let side = point.position_m[*axis].signum();
                let resting = estimate.position_m[*axis] * side > clear_m[*axis]
                    && estimate.velocity_m_s[*axis] * side < HARMLESS_SPEED_M_S;
                let arriving = outward_m_s[*axis] > 0.0 && peak_m_s[*axis] > HARMLESS_SPEED_M_S;
                point.position_m[*axis].abs() > clear_m[*axis] && arriving && !resting
            };
            if let Some(axis) = (0..2).find(hits) {
                return findings.add(Fault::RailAhead, None, estimate.velocity_m_s[axis].abs());
            }
        }
    }

    /// The reason not to arm, if the measurements contradict the bench file in a way that would make a run
    /// dangerous.
    pub fn contradiction(&self, estimate: &Estimate, tension_n: Option<f64>) -> Option<Blocker> {
        let Self { model, limits, .. } = self;
        if let Some(blocker) = off_table(estimate.position_m, model.reach_m) {
            return Some(blocker);
        }
        let tether = &estimate.tether;
        let measured_n = tension_n.filter(|_| model.tethered)?;
        let pull_n = |extra_m: f64| {
            model.stiffness_n_m(tether.length_m) * (tether.distance_m - tether.length_m + extra_m).max(0.0)
        };
        let possible_n = pull_n(-model.tether_search_m) - limits.slack_tension_n
            ..=pull_n(model.tether_search_m) + limits.slack_tension_n;
        (!possible_n.contains(&measured_n))
            .then(|| Blocker::LoadCellZero { measured_n, expected_n: pull_n(0.0) })
    }
}

/// The reason not to arm, if the measured position is off the table.
pub fn off_table(position_m: Vec2, reach_m: Vec2) -> Option<Blocker> {
    const OFF_TABLE_M: f64 = 0.02;
    ((position_m.abs() - reach_m).max() > OFF_TABLE_M)
        .then_some(Blocker::OffTable { x_m: position_m.x, y_m: position_m.y })
}
