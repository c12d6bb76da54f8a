//! The bench's shape and limits, as a client needs them to draw it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::controller::estimation::contact_n;
use crate::session::TARGET_MARGIN_M;
use crate::settings::{Bench, Probe};

#[derive(Default, Clone, Serialize, JsonSchema)]
pub struct Geometry {
    pub rate_hz: f64,
    /// The table's size between its rails, along x and y.
    pub size_m: [f64; 2],
    /// How far the floater's centre can move from the table's centre, along x and y.
    pub reach_m: [f64; 2],
    /// How far a target can be from the table's centre, along x and y.
    pub target_reach_m: [f64; 2],
    pub floater_diameter_m: f64,
    pub max_tilt_deg: f64,
    pub tether_attached: bool,
    pub anchor_m: [f64; 2],
    pub min_length_m: f64,
    pub max_length_m: f64,
    pub max_spool_speed_m_s: f64,
    /// The lowest tension at which the tether counts as taut.
    pub taut_n: f64,
    pub max_tension_n: f64,
    pub max_speed_m_s: f64,
    /// The dock's outline as three points: one edge of its mouth, its apex, and the other edge.
    pub dock_m: Option<[[f64; 2]; 3]>,
    pub has_thrusters: bool,
    pub probe: Option<Probe>,
    pub bodies: Vec<BodyShape>,
    /// The names of the two bodies that each link joins.
    pub links: Vec<[String; 2]>,
}

/// An additional disc on the table. Its position is given by its signals.
#[derive(Clone, Serialize, JsonSchema)]
pub struct BodyShape {
    pub name: String,
    pub diameter_m: f64,
}

impl From<&Bench> for Geometry {
    fn from(bench: &Bench) -> Self {
        Self {
            rate_hz: bench.timing.rate_hz,
            size_m: bench.table.size_m,
            reach_m: bench.reach_m().into(),
            target_reach_m: bench.reach_m().add_scalar(-TARGET_MARGIN_M).into(),
            floater_diameter_m: bench.floater.diameter_m,
            max_tilt_deg: bench.table.max_tilt_deg,
            tether_attached: bench.tether.attached,
            anchor_m: bench.tether.anchor_m,
            min_length_m: bench.spool.min_length_m,
            max_length_m: bench.spool.capacity_m,
            max_spool_speed_m_s: bench.spool.max_speed_m_s,
            taut_n: contact_n(bench),
            max_tension_n: bench.limits.tension_n,
            max_speed_m_s: bench.limits.speed_m_s,
            dock_m: bench.dock.map(|dock| {
                let [left_m, right_m] = dock.mouth_m();
                [left_m.into(), dock.apex_m, right_m.into()]
            }),
            has_thrusters: bench.floater.thrusters.is_some(),
            probe: bench.floater.probe,
            bodies: (bench.bodies.iter())
                .map(|body| BodyShape { name: body.name.clone(), diameter_m: body.diameter_m })
                .collect(),
            links: bench.links.iter().map(|link| link.between.clone()).collect(),
        }
    }
}
