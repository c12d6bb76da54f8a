//! The extra limits that apply while an external law is in command, since preflight cannot check its
//! commands.

use super::{Brake, Findings, RAIL_MARGIN_M, SNAP_SHARE, SpoolRamp};
use crate::controller::estimation::{Estimate, Model};
use crate::settings::{Bench, Spool};
use crate::signals::{Fault, SpoolMove, Vec2};

/// The fraction by which the real stopping distance may exceed the predicted one.
const TRAVEL_ERROR_SHARE: f64 = 0.25;
/// How much nearer to a rail a floater may come, if it starts inside the rail's margin.
const LEEWAY_M: f64 = 0.002;
/// How long a spool may go on paying out after it has been told to halt.
const SPOOL_HALT_S: f64 = 0.1;
/// The least excess of the tether's length over the distance from the anchor to the nearest rail.
const WINCH_MARGIN_M: f64 = 0.05;
/// The margin from the spool's ends. It is twice the distance at which `spool_at_end` trips.
const SPOOL_MARGIN_M: f64 = 0.002;
/// The speed at which the drive catches up with a ramp that has stopped.
const CATCH_UP_M_S: f64 = 0.001;

/// A stricter look-ahead. It allows no slow drift onto a rail, and includes the rebound from the tether's
/// end.
#[derive(Debug)]
pub struct ExternalWatch {
    max_snap_n: f64,
    /// How far from the table's centre a stop may reach. It shrinks as the floater leaves a rail.
    allowed_m: Vec2,
}

impl ExternalWatch {
    pub fn new(bench: &Bench) -> Self {
        Self { max_snap_n: SNAP_SHARE * bench.limits.tension_n, allowed_m: Vec2::repeat(f64::INFINITY) }
    }

    pub fn forget(&mut self) {
        self.allowed_m = Vec2::repeat(f64::INFINITY);
    }

    #[inline(never)]
    pub fn look_ahead(
        &mut self,
        brake: &Brake,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        spool: &SpoolRamp,
        findings: &mut Findings,
    ) {
        let (clear_m, from_m) = (brake.model.reach_m.add_scalar(-RAIL_MARGIN_M), estimate.position_m);
        self.allowed_m = self.allowed_m.inf(&from_m.abs().add_scalar(LEEWAY_M)).sup(&clear_m);
        for point in brake
            .stopping_path(estimate, commanded_m_s2, commanded_m_s2)
            .rebounding((-spool.speed_m_s).max(0.0))
        {
            if point.snap_n > self.max_snap_n {
                return findings.add(Fault::SnapAhead, None, point.snap_n);
            }
            // The predicted path turns at the tether's end, but the real floater goes on until the tether has
            // stretched.
            let (distance_m, outward) = brake.model.chord(point.position_m);
            let stretch_m = point.snap_n / brake.model.stiffness_n_m(distance_m);
            let give_m =
                if stretch_m > 0.0 { stretch_m + spool.speed_m_s.max(0.0) * SPOOL_HALT_S } else { 0.0 };
            let reached_m = point.position_m + outward * give_m;
            let at_worst_m = reached_m + (reached_m - from_m) * TRAVEL_ERROR_SHARE;
            let hits = |axis: &usize| at_worst_m[*axis].abs() > self.allowed_m[*axis];
            if let Some(axis) = (0..2).find(hits) {
                return findings.add(Fault::RailAhead, None, estimate.velocity_m_s[axis].abs());
            }
        }
    }
}

/// Turns the speeds that an external law asks of the spool into moves of its ramp, within a safe range of
/// lengths.
#[derive(Debug, Default)]
pub struct SpoolSteering {
    /// Whether the ramp's goal comes from the law, in which case it must not outlast the law's replies.
    is_steering: bool,
}

impl SpoolSteering {
    pub fn steer(&mut self, speed_m_s: Option<f64>, ramp: &mut SpoolRamp, spool: &Spool, model: &Model) {
        if speed_m_s.is_none() && !self.is_steering {
            return;
        }
        let asked_m_s = speed_m_s.unwrap_or(0.0);
        let heading_m_s = if asked_m_s == 0.0 { ramp.speed_m_s } else { asked_m_s };
        let end_m = if heading_m_s > 0.0 {
            (spool.capacity_m - SPOOL_MARGIN_M).max(ramp.length_m)
        } else {
            shortest_m(spool, model).min(ramp.length_m)
        };
        self.is_steering = heading_m_s != 0.0 && (end_m - ramp.length_m).abs() + ramp.speed_m_s.abs() > 1e-9;
        ramp.goal = if self.is_steering {
            Some(SpoolMove {
                length_m: end_m,
                speed_m_s: asked_m_s.abs().min(spool.max_speed_m_s),
                law: None,
            })
        } else {
            ramp.goal.map(|_| SpoolMove { length_m: ramp.length_m, speed_m_s: CATCH_UP_M_S, law: None })
        };
    }
}

fn shortest_m(spool: &Spool, model: &Model) -> f64 {
    let to_rail_m = (model.anchor_m.abs() - model.reach_m).sup(&Vec2::zeros()).norm();
    (spool.min_length_m + SPOOL_MARGIN_M).max(if model.tethered { to_rail_m + WINCH_MARGIN_M } else { 0.0 })
}
