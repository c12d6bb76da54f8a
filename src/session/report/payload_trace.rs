//! Collects what the report's drawing of the payloads needs from a run's rows.

use crate::report::{PayloadView, Trail};
use crate::settings::Bench;
use crate::signals::{Row, Signal, SignalTable, Vec2};

#[derive(Debug, Clone, Default)]
pub struct PayloadTrace {
    pub view: PayloadView,
    /// The signals of each passive body's measured x and y.
    bodies: Vec<[Option<Signal>; 2]>,
    slosh: [Option<Signal>; 2],
    panel: Option<Signal>,
}

impl PayloadTrace {
    pub fn new(bench: &Bench, signals: &SignalTable) -> Self {
        let find = |name: &str| signals.iter().find(|signal| signal.name() == name);
        let position = |name: &str| ["x", "y"].map(|axis| find(&format!("{name}_{axis}_m")));
        Self {
            view: PayloadView {
                bodies: vec![Trail::default(); bench.bodies.len()],
                ..PayloadView::default()
            },
            bodies: bench.bodies.iter().map(|body| position(&body.name)).collect(),
            slosh: position("true_slosh"),
            panel: find("true_panel_deg"),
        }
    }

    /// Takes one row. On hardware the slosh and the panel are not measured, so they are drawn at rest.
    pub fn observe(&mut self, row: &Row) {
        let value = |signal: Option<Signal>| row.get(signal?);
        for (trail, position) in self.view.bodies.iter_mut().zip(&self.bodies) {
            trail.push(position.map(|signal| value(signal).unwrap_or(f64::NAN)));
        }
        self.view.yaw_rad = row.get(Signal::Yaw).map_or(self.view.yaw_rad, f64::to_radians);
        self.view.panel_rad = value(self.panel).unwrap_or(0.0).to_radians();
        self.view.slosh_m = Vec2::from(self.slosh.map(|signal| value(signal).unwrap_or(0.0)));
    }
}
