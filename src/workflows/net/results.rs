//! A throw's results: its time histories and its summary figures.

use serde::Serialize;

use super::flight::{Flight, Sample};
use super::plan::Plan;
use super::settings::ThrowSettings;
use super::tracks::{Tracks, mean};
use crate::report::number::{figure, quantity};

/// The displacement at which the centre knot counts as having moved.
const MOVED_M: f64 = 0.001;

/// The content of `net.json`. A figure is the value at the end, unless its name refers to the launch or to a
/// time.
#[derive(Debug, Serialize)]
pub struct NetResults {
    pub nodes: usize,
    pub mass_kg: f64,
    pub step_s: f64,
    pub centre_moves_s: Option<f64>,
    pub widest_mouth_m2: f64,
    pub widest_mouth_s: f64,
    pub travel_m: f64,
    pub launch_momentum_n_s: f64,
    pub momentum_n_s: f64,
    pub launch_energy_j: f64,
    pub energy_j: f64,
    pub first_contact_s: Option<f64>,
    pub capture_quality: Option<f64>,
    pub tracked_knots: Option<usize>,
    /// The first and last times at which a knot was in view.
    pub tracked_s: Option<[f64; 2]>,
    pub mean_rmse_m: Option<f64>,
    pub warnings: Vec<String>,
    pub settings: ThrowSettings,
}

impl NetResults {
    /// Summarises a flight. `rmse_m` has an item for each sample.
    pub(super) fn new(plan: &Plan, flight: &Flight, tracks: Option<&Tracks>, rmse_m: &[Option<f64>]) -> Self {
        let samples = &flight.samples;
        let (launch, end) = (&samples[0], &samples[samples.len() - 1]);
        let widest = samples.iter().fold(launch, |a, b| if b.mouth_m2 > a.mouth_m2 { b } else { a });
        let tracked =
            samples.iter().zip(rmse_m).filter_map(|(sample, rmse_m)| Some((sample.t_s, (*rmse_m)?)));
        let (tracked_s, errors_m): (Vec<_>, Vec<_>) = tracked.unzip();
        Self {
            nodes: plan.mesh.nodes.len(),
            mass_kg: plan.mesh.mass_kg(),
            step_s: plan.step_s,
            centre_moves_s: samples
                .iter()
                .find(|sample| sample.centre_moved_m > MOVED_M)
                .map(|sample| sample.t_s),
            widest_mouth_m2: widest.mouth_m2,
            widest_mouth_s: widest.t_s,
            travel_m: end.travel_m,
            launch_momentum_n_s: launch.momentum_n_s.norm(),
            momentum_n_s: end.momentum_n_s.norm(),
            launch_energy_j: launch.energy_j,
            energy_j: end.energy_j,
            first_contact_s: flight.first_contact_s,
            capture_quality: end.capture_quality,
            tracked_knots: tracks.map(Tracks::knots),
            tracked_s: tracked_s.first().zip(tracked_s.last()).map(|(first_s, last_s)| [*first_s, *last_s]),
            mean_rmse_m: mean(&errors_m),
            warnings: [&plan.warnings[..], &flight.warnings].concat(),
            settings: plan.settings.clone(),
        }
    }

    /// The figures in words, each with its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let when =
            |t_s: Option<f64>| t_s.map_or("never".to_owned(), |t_s| format!("at {}", quantity(t_s, "s")));
        let change =
            |launch, end, unit| format!("{} at launch, {} at the end", quantity(launch, unit), figure(end));
        let mut facts = vec![
            ("Net", format!("{} in {} nodes", quantity(self.mass_kg, "kg"), self.nodes)),
            ("Step", quantity(self.step_s * 1e6, "µs")),
            ("Centre moves", when(self.centre_moves_s)),
            (
                "Widest mouth",
                format!("{} {}", quantity(self.widest_mouth_m2, "m²"), when(Some(self.widest_mouth_s))),
            ),
            ("Travel", quantity(self.travel_m, "m")),
            ("Momentum", change(self.launch_momentum_n_s, self.momentum_n_s, "N s")),
            ("Energy", change(self.launch_energy_j, self.energy_j, "J")),
        ];
        if let Some(index) = self.capture_quality {
            facts.push(("First contact", when(self.first_contact_s)));
            facts.push(("Capture quality", format!("{} at the end; lower is better", figure(index))));
        }
        if let (Some(rmse_m), Some(knots), Some([from_s, to_s])) =
            (self.mean_rmse_m, self.tracked_knots, self.tracked_s)
        {
            let all = self.settings.net.knots();
            facts.push((
                "Mean RMSE",
                format!("{} over {knots} of {all} knots, {from_s} to {to_s} s", quantity(rmse_m, "m")),
            ));
        }
        facts
    }
}

/// One quantity over time, which is a column of `net.csv` and a chart in the report.
pub struct History {
    pub heading: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    /// One value for each sample.
    pub values: Vec<Option<f64>>,
}

pub fn histories(samples: &[Sample], rmse_m: &[Option<f64>]) -> [History; 7] {
    let of = |heading, title, unit, value: fn(&Sample) -> Option<f64>| History {
        heading,
        title,
        unit,
        values: samples.iter().map(value).collect(),
    };
    [
        of("mouth_m2", "Mouth area", "m²", |sample| Some(sample.mouth_m2)),
        of("travel_m", "Travel of the centre of mass", "m", |sample| Some(sample.travel_m)),
        of("momentum_n_s", "Momentum", "N s", |sample| Some(sample.momentum_n_s.norm())),
        of("energy_j", "Energy", "J", |sample| Some(sample.energy_j)),
        of("centre_moved_m", "Movement of the centre knot", "m", |sample| Some(sample.centre_moved_m)),
        of("capture_quality", "Capture quality index", "", |sample| sample.capture_quality),
        History { heading: "rmse_m", title: "RMSE against the tracks", unit: "m", values: rmse_m.to_vec() },
    ]
}

/// The text of `net.csv`. Cells are numbers and fixed words, so none needs quoting.
pub fn to_csv(samples: &[Sample], histories: &[History]) -> String {
    let headings: String = histories.iter().map(|history| format!(",{}", history.heading)).collect();
    let rows = samples.iter().enumerate().map(|(index, sample)| {
        let cell =
            |history: &History| history.values[index].map_or(",".to_owned(), |value| format!(",{value:?}"));
        format!("{}{}\n", sample.t_s, histories.iter().map(cell).collect::<String>())
    });
    format!("t_s{headings}\n{}", rows.collect::<String>())
}
