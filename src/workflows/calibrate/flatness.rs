//! Calibrates the tabletop's shape from the forces on a floater that is steered across it.

use serde_json::json;

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::flatness_map::{self, extent_m};
use super::trace::Tracer;
use super::trial::{Procedure, slack_point_m};
use crate::plants::twin::reduced::Parameter;
use crate::report::number::{rounded, significant};
use crate::settings::{Bench, Prepare, Scenario, Step, StepWaypoint};
use crate::signals::{Mode, Vec2};
use crate::workflows::identify::{FitOptions, identify, report_timing_s};
use crate::workflows::pace::gentle_move_s;

/// The tour's grid, as fractions of its reach. The floater goes up one column and down the next.
const COLUMNS: [f64; 4] = [-1.0, -0.33, 0.33, 1.0];
const ROWS: [f64; 3] = [-1.0, 0.0, 1.0];
/// The fraction of the floater's reach that the tour covers.
const COVERED: f64 = 0.8;
/// The slack that the tour always leaves in the tether.
const SLACK_M: f64 = 0.04;

/// The procedure that steers the floater over a grid.
pub struct FlatnessTour {
    bench: Bench,
    start_m: Vec2,
    /// The waypoints, each with the time at which it is reached.
    stops: Vec<(f64, Vec2)>,
}

impl FlatnessTour {
    pub fn new(bench: &Bench) -> Self {
        let (reach_m, start_m, tether) = (bench.reach_m() * COVERED, slack_point_m(bench), &bench.tether);
        let anchor_m = Vec2::from(tether.anchor_m);
        let free_m = if tether.attached { (tether.length_m - SLACK_M).max(0.0) } else { f64::INFINITY };
        let farthest_x_m = reach_m.x.min(anchor_m.x + free_m).max(-reach_m.x);
        let grid = COLUMNS.iter().enumerate().flat_map(|(index, column)| {
            let x_m = -reach_m.x + (farthest_x_m + reach_m.x) * (1.0 + column) / 2.0;
            ROWS.map(|row| Vec2::new(x_m, row * reach_m.y * [1.0, -1.0][index % 2]))
        });
        // Retracing the path separates a slope from drag and backlash, which reverse with the direction of
        // travel.
        let there: Vec<_> = grid.collect();
        let points_m = there.iter().chain(there.iter().rev().skip(1)).chain([&start_m]).copied();
        let mut last = (0.0, start_m);
        let stop = |point_m: Vec2| {
            let point_m = anchor_m + (point_m - anchor_m).cap_magnitude(free_m);
            last = (last.0 + gentle_move_s(bench, (point_m - last.1).norm()), point_m);
            last
        };
        Self { bench: bench.clone(), start_m, stops: points_m.map(stop).collect() }
    }

    fn duration_s(&self) -> f64 {
        self.stops.last().map_or(0.0, |(at_s, _)| *at_s) + 1.0
    }
}

impl Procedure for FlatnessTour {
    fn announcement(&self) -> String {
        format!("The table will steer the floater all over its top, for {:.0} s.", self.duration_s())
    }

    fn scenario(&self) -> Scenario {
        let waypoint = |&(after_s, at_m): &(f64, Vec2)| StepWaypoint {
            after_s,
            target_m: Some(at_m.into()),
            orbit_target_m: None,
        };
        let waypoints = Some(self.stops.iter().map(waypoint).collect());
        Scenario {
            name: Some("calibrate-flatness".to_owned()),
            duration_s: Some(self.duration_s()),
            prepare: Some(Prepare { tolerance_m: 0.01, ..Prepare::at(self.start_m.into()) }),
            steps: vec![Step { mode: Some(Mode::Position), waypoints, ..Step::default() }],
            ..Scenario::default()
        }
    }

    /// Fits the shape. Every other defect is fitted too, so that none is mistaken for it.
    fn conclude(&self, trace: &Tracer) -> Result<Calibration, CalibrationError> {
        let options = FitOptions {
            timing_s: report_timing_s(&self.bench),
            maps_the_top: true,
            ..FitOptions::default()
        };
        let fit = identify(&self.bench, std::slice::from_ref(&trace.history), &options, &|_| ());
        let fit = fit.map_err(|_| Implausible::TopUncertain)?;
        let verdict = fit.verdict.ok_or(Implausible::TopUncertain)?;
        if !verdict.is_good() {
            return Err(Implausible::PoorFit(verdict).into());
        }
        if fit.untested.contains(&Parameter::Dish.spec().name) {
            return Err(Implausible::TopUncertain.into());
        }

        let mut calibration = Calibration::default();
        let (old, mut new) = (self.bench.table.flatness, fit.bench.table.flatness);
        let rises_m = [&mut new.dish_m].into_iter().chain(&mut new.saddle_m).chain(&mut new.cubic_m);
        rises_m.for_each(|rise_m| *rise_m = significant(*rise_m, 3));
        for key in ["dish_m", "saddle_m", "cubic_m"] {
            let [old, new] = [old, new].map(|top| json!(top)[key].clone());
            if old != new {
                calibration.change(format!("table.flatness.{key}"), old, new);
            }
        }
        if old != new {
            // The level offset is the slope at the centre, so it is part of the same map.
            let level_deg = fit.bench.table.level_offset_deg.map(|offset_deg| rounded(offset_deg, 4));
            calibration.change("table.level_offset_deg", self.bench.table.level_offset_deg, level_deg);
        }
        let [lowest_m, highest_m] = extent_m(&self.bench, &new);
        let summary = match new.is_flat() {
            true => "The top is flat, as far as the floater can tell.".to_owned(),
            false => format!(
                "The top's height varies by {:.0} µm where the floater can go.",
                (highest_m - lowest_m) * 1e6
            ),
        };
        calibration.figure("flatness", new);
        calibration.figure("peak_to_valley_m", highest_m - lowest_m);
        calibration.figure("times_noise", verdict.times_noise);
        calibration.page =
            Some(("flatness.html", flatness_map::page(&self.bench, &new, &trace.samples, &summary)));
        calibration.notes.push(summary);
        Ok(calibration)
    }
}
