//! Calibrates the tether's free length and anchor from the arc on which it is taut.

use nalgebra::{Matrix3, Rotation2, Vector3};

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::overrides::CalibrationOverrides;
use super::statistics::rms;
use super::trace::Tracer;
use super::trial::{Procedure, slack_point_m};
use crate::controller::estimation::{Model, contact_n};
use crate::report::number::rounded;
use crate::settings::{Bench, Problem, Scenario, Step, Wait};
use crate::signals::{Mode, Signal, Vec2};

/// The bearings to visit, as fractions of the widest on that side. The tether stays taut between them.
const SWEEP: [f64; 6] = [0.5, 1.0, 0.5, 0.0, -0.5, -1.0];
const RAIL_CLEARANCE_M: f64 = 0.03;
const MAX_BEARING_RAD: f64 = 0.6;
/// The tension to hold, as a fraction of what full tilt can produce.
const PULL_SHARE: f64 = 0.25;
/// The peak tension at first contact, as a fraction of `limits.tension_n`.
const BUMP_SHARE: f64 = 0.04;
const FASTEST_CREEP_M_S: f64 = 0.01;
/// The effective number of points on the arc, each with an error of at least `MIN_POINT_ERROR_M`. It is small
/// because a camera's distortion does not average out.
const INDEPENDENT_POINTS: f64 = 5.0;
const MIN_POINT_ERROR_M: f64 = 1e-4;
const MIN_SAMPLES: usize = 30;
const MAX_RESIDUAL_M: f64 = 0.002;
/// The anchor is changed only if its shift exceeds this many times its uncertainty.
const SIGNIFICANT: f64 = 2.0;

/// The procedure that swings the floater on a taut tether.
pub struct TetherSweep {
    bench: Bench,
    model: Model,
    search_m: f64,
    tension_n: f64,
    creep_m_s: f64,
    /// The unit vector from the anchor toward the table's centre.
    axis: Vec2,
}

/// The circle fitted to the floater's positions on the taut tether.
struct CircleFit {
    /// The anchor's shift along and across the axis, and the free length.
    values_m: Vector3<f64>,
    uncertainties_m: Vector3<f64>,
    residual_m: f64,
}

impl TetherSweep {
    pub fn new(bench: &Bench, search_m: f64) -> Result<Self, Problem> {
        let (model, length_m) = (Model::of(bench), bench.tether.length_m);
        if !model.tethered {
            return Err(Problem::new(
                "tether.attached",
                "it is false",
                "tie the tether on, and set it to true",
            ));
        }
        let most_n = PULL_SHARE * (model.mass_kg * model.max_accel_m_s2).min(bench.limits.tension_n);
        let gentle_m_s = BUMP_SHARE * bench.limits.tension_n / (model.mass_kg * model.ring_rad_s(length_m));
        let sweep = Self {
            bench: bench.clone(),
            model,
            search_m,
            tension_n: most_n.max(3.0 * contact_n(bench)),
            creep_m_s: gentle_m_s.min(FASTEST_CREEP_M_S).max(model.fastest_creep_m_s()),
            axis: model.chord(Vec2::zeros()).1,
        };
        if search_m > length_m / 2.0 || !sweep.is_clear(0.0) {
            return Err(Problem::new(
                "tether.length_m",
                format!(
                    "an end within {search_m} m of {length_m} m may be off the table, or too near a rail"
                ),
                "wind the tether until it ends near the table's centre, or lower --search-mm",
            ));
        }
        Ok(sweep)
    }

    fn point_m(&self, bearing_rad: f64, distance_m: f64) -> Vec2 {
        self.model.anchor_m + Rotation2::new(bearing_rad) * self.axis * distance_m
    }

    /// Whether the floater stays clear of the rails on this bearing, for any tether length in the search
    /// range.
    fn is_clear(&self, bearing_rad: f64) -> bool {
        [-self.search_m, self.search_m].into_iter().all(|error_m| {
            let end_m = self.point_m(bearing_rad, self.bench.tether.length_m + error_m);
            (self.model.reach_m - end_m.abs()).min() > RAIL_CLEARANCE_M
        })
    }

    fn bearing_rad(&self, share: f64) -> f64 {
        let bearings_rad = (0..=300).map(|step| MAX_BEARING_RAD * f64::from(step) / 300.0);
        share * bearings_rad.take_while(|rad| self.is_clear(rad.copysign(share))).last().unwrap_or(0.0)
    }

    /// The time for one move of the floater.
    fn move_s(&self) -> f64 {
        1.0 + 4.0 * self.model.lag_s
    }

    /// The time from time zero by which the floater must have settled on the taut tether.
    fn contact_s(&self) -> f64 {
        4.0 * self.move_s() + 2.0 * self.search_m / self.creep_m_s
    }

    /// Fits the circle by Gauss-Newton, starting from the file's values. An anchor shift that is not `free`
    /// stays zero.
    fn fit(&self, taut: &[(Vec2, f64)], free: [bool; 2]) -> Option<CircleFit> {
        let mut values_m = Vector3::new(0.0, 0.0, self.bench.tether.length_m);
        let held = Vector3::new(!free[0], !free[1], false).map(f64::from);
        for _ in 0..30 {
            let (mut normal, mut gradient_m) = (Matrix3::from_diagonal(&held), Vector3::zeros());
            let mut misses_m = Vec::new();
            for (position_m, tension_n) in taut {
                let chord_m = position_m - self.anchor_m(values_m);
                let (direction, stretch) =
                    (chord_m.normalize(), 1.0 + tension_n / self.model.axial_rigidity_n);
                let slopes = Vector3::new(self.axis.dot(&direction), self.axis.perp(&direction), stretch);
                let slopes = slopes - slopes.component_mul(&held);
                let miss_m = chord_m.norm() - values_m.z * stretch;
                normal += slopes * slopes.transpose();
                gradient_m += slopes * miss_m;
                misses_m.push(miss_m);
            }
            let inverse = normal.cholesky()?.inverse();
            let step_m = inverse * gradient_m;
            values_m += step_m;
            if step_m.norm() < 1e-7 {
                let residual_m = rms(misses_m.into_iter());
                let error_m =
                    residual_m.max(MIN_POINT_ERROR_M) * (taut.len() as f64 / INDEPENDENT_POINTS).sqrt();
                return Some(CircleFit {
                    values_m,
                    uncertainties_m: inverse.diagonal().map(f64::sqrt) * error_m,
                    residual_m,
                });
            }
        }
        None
    }

    fn anchor_m(&self, values_m: Vector3<f64>) -> Vec2 {
        self.model.anchor_m + self.axis * values_m.x + Vec2::new(-self.axis.y, self.axis.x) * values_m.y
    }
}

impl Procedure for TetherSweep {
    fn announcement(&self) -> String {
        format!(
            "The floater will creep out to the tether's end at {:.0} mm/s, then swing from side to side at {:.3} N, \
             for {:.0} s in all. The tether must be no shorter than {:.3} m.",
            self.creep_m_s * 1e3,
            self.tension_n,
            self.scenario().duration_s.unwrap_or(0.0),
            self.bench.tether.length_m - self.search_m,
        )
    }

    fn scenario(&self) -> Scenario {
        let pull = |share: f64, at_s: f64| Step {
            at_s: Some(at_s),
            mode: Some(Mode::Tension),
            tension_n: Some(self.tension_n),
            target_m: Some(self.point_m(self.bearing_rad(share), self.bench.tether.length_m).into()),
            ..Step::default()
        };
        let mut steps = vec![pull(0.0, 0.0)];
        steps.extend((0..).zip(SWEEP).map(|(index, share)| pull(share, f64::from(index) * self.move_s())));
        steps[1].wait_for = Some(Wait {
            signal: Signal::TensionFiltered.into(),
            min: Some(self.tension_n / 2.0),
            max: None,
            hold_s: 1.0,
            timeout_s: self.contact_s(),
        });
        let swept_s = (SWEEP.len() as f64 + 0.5) * self.move_s();
        let target_m = Some(slack_point_m(&self.bench).into());
        steps.push(Step { at_s: Some(swept_s), mode: Some(Mode::Position), target_m, ..Step::default() });
        Scenario {
            name: Some("calibrate-tether".to_owned()),
            duration_s: Some(self.contact_s() + swept_s + self.move_s()),
            steps,
            ..Scenario::default()
        }
    }

    /// Makes the cycle assume the shortest possible tether, because tension mode moves quickly to just short
    /// of the believed end.
    fn prepare(&self, bench: &mut Bench) -> CalibrationOverrides {
        bench.tether.length_m -= self.search_m;
        (bench.control.tether_search_m, bench.control.creep_speed_m_s) =
            (2.0 * self.search_m, Some(self.creep_m_s));
        CalibrationOverrides { shortening_m: self.search_m, ..CalibrationOverrides::default() }
    }

    fn conclude(&self, Tracer { samples, .. }: &Tracer) -> Result<Calibration, CalibrationError> {
        let near_n = 0.5 * self.tension_n..1.5 * self.tension_n;
        let taut: Vec<_> = (samples.iter())
            .filter_map(|sample| Some((sample.position_m, sample.tension_n.filter(|n| near_n.contains(n))?)))
            .collect();
        let whole = self.fit(&taut, [true; 2]).filter(|_| taut.len() >= MIN_SAMPLES);
        let moves = [0, 1].map(|way| {
            whole.as_ref().is_some_and(|arc| arc.values_m[way].abs() > SIGNIFICANT * arc.uncertainties_m[way])
        });
        let (Some(whole), Some(arc)) = (whole, self.fit(&taut, moves)) else {
            return Err(Implausible::ArcTooShort.into());
        };
        let tolerance_m = MAX_RESIDUAL_M.max(2.0 * self.bench.camera.model.noise_m);
        if arc.residual_m > tolerance_m {
            return Err(Implausible::NotACircle { residual_m: arc.residual_m, tolerance_m }.into());
        }

        let (mut calibration, tether) = (Calibration::default(), &self.bench.tether);
        let anchor_m: [f64; 2] = self.anchor_m(arc.values_m).map(|m| rounded(m, 4)).into();
        calibration.change("tether.length_m", rounded(tether.length_m, 6), rounded(arc.values_m.z, 4));
        calibration.change("tether.anchor_m", tether.anchor_m, anchor_m);
        calibration.figure("residual_m", arc.residual_m);
        calibration
            .notes
            .push(format!("The tether's end is on a circle, within {:.2} mm rms.", arc.residual_m * 1e3));
        for (way, name) in ["along", "across"].into_iter().enumerate() {
            calibration.figure(format!("anchor_shift_{name}_m"), whole.values_m[way]);
            calibration.figure(format!("anchor_uncertainty_{name}_m"), whole.uncertainties_m[way]);
            calibration.notes.push(format!(
                "The arc moves the anchor {:.1} ± {:.1} mm {name} the tether: {}.",
                whole.values_m[way] * 1e3,
                whole.uncertainties_m[way] * 1e3,
                if moves[way] { "taken" } else { "too little to tell, so the file's value stays" }
            ));
        }
        calibration
            .notes
            .push("The length is from that anchor, and shares its error along the tether.".to_owned());
        Ok(calibration)
    }
}
