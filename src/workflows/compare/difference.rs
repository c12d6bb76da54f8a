//! How one signal differs between two runs.

use serde::Serialize;

use super::tolerances::Tolerance;
use crate::report::Curve;
use crate::report::number::{quantity, quantity_beside};
use crate::signals::SignalName;

/// B − A at one time, and the value of A that a relative tolerance is taken from.
#[derive(Debug, Clone, Copy)]
pub struct Residual {
    pub t_s: f64,
    pub value: f64,
    pub reference: f64,
}

/// The statistics of B − A for one signal, and the verdict on them.
#[derive(Debug, Clone, Serialize)]
pub struct SignalDifference {
    #[serde(skip)]
    pub name: SignalName,
    pub unit: &'static str,
    pub samples: usize,
    pub rmse: f64,
    /// The mean of B − A.
    pub bias: f64,
    /// The largest size of the residual, and its time on A's clock.
    pub max: f64,
    pub max_t_s: f64,
    /// How much later B is than A, beyond the offset. Null if the signal has no shape to tell by.
    pub lag_s: Option<f64>,
    /// The RMSE to expect between two repeats of A.
    pub scatter: Option<f64>,
    pub tolerance: Option<Tolerance>,
    /// The fraction of the samples outside the tolerance.
    pub outside: Option<f64>,
    /// Whether it is within its tolerance. Null without one.
    pub passed: Option<bool>,
    /// The time that the samples cover, without gaps.
    #[serde(skip)]
    pub covered_s: f64,
    /// The sample farthest past its tolerance, or nearest to it.
    #[serde(skip)]
    pub worst: Residual,
    #[serde(skip)]
    pub curves: Curves,
}

/// The lines in one signal's plots.
#[derive(Debug, Clone, Default)]
pub struct Curves {
    pub a: Curve,
    pub b: Curve,
    pub residual: Curve,
    pub tolerance: Curve,
    /// The lowest and highest of A and its repeats.
    pub repeats: [Curve; 2],
}

impl SignalDifference {
    /// Sums up the residuals, if there are any. `is_gap` says whether the line breaks between two times.
    pub fn measure(
        name: SignalName,
        residuals: &[Residual],
        tolerance: Option<Tolerance>,
        span_s: [f64; 2],
        is_gap: impl Fn(f64, f64) -> bool,
    ) -> Option<Self> {
        let limit =
            |residual: &Residual| tolerance.map_or(f64::NAN, |tolerance| tolerance.at(residual.reference));
        let excess = |residual: &Residual| residual.value.abs() - limit(residual).max(0.0);
        let largest = residuals.iter().rev().max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))?;
        let mean =
            |of: &dyn Fn(&Residual) -> f64| residuals.iter().map(of).sum::<f64>() / residuals.len() as f64;
        // The last digits of a difference of two decimals must not decide a verdict.
        let outside = tolerance.map(|_| mean(&|residual| f64::from(excess(residual) > 1e-12)));
        let steps_s = || {
            residuals
                .iter()
                .scan(residuals[0].t_s, |last_s, next| Some((std::mem::replace(last_s, next.t_s), next)))
        };
        let curve = |of: &dyn Fn(&Residual) -> f64| {
            let points = steps_s().flat_map(|(last_s, next)| {
                let gap = is_gap(last_s, next.t_s).then_some([(last_s + next.t_s) / 2.0, f64::NAN]);
                gap.into_iter().chain([[next.t_s, of(next)]])
            });
            Curve::new(span_s, points)
        };
        Some(Self {
            name,
            unit: name.unit(),
            samples: residuals.len(),
            rmse: mean(&|residual| residual.value.powi(2)).sqrt(),
            bias: mean(&|residual| residual.value),
            max: largest.value.abs(),
            max_t_s: largest.t_s,
            lag_s: None,
            scatter: None,
            tolerance,
            outside,
            passed: tolerance.zip(outside).map(|(tolerance, outside)| outside <= tolerance.outliers),
            covered_s: steps_s()
                .filter(|(last_s, next)| !is_gap(*last_s, next.t_s))
                .map(|(last_s, next)| next.t_s - last_s)
                .sum(),
            worst: *residuals.iter().max_by(|a, b| excess(a).total_cmp(&excess(b)))?,
            curves: Curves {
                residual: curve(&|residual| residual.value),
                tolerance: curve(&limit),
                ..Curves::default()
            },
        })
    }

    /// Whether B is no farther from A than A's own repeats may well be. `None` without repeats.
    pub fn is_within_scatter(&self) -> Option<bool> {
        self.scatter.map(|scatter| self.rmse <= 2.0 * scatter)
    }

    /// The failure in words, with its value, limit and time. `None` unless it failed.
    pub fn failure(&self) -> Option<String> {
        let limit = self.tolerance.filter(|_| self.passed == Some(false))?.at(self.worst.reference);
        let by = quantity_beside(self.worst.value.abs(), limit, self.unit);
        Some(format!(
            "{} differs by {by} at {:.2} s, where {} is allowed",
            self.name,
            self.worst.t_s,
            quantity(limit, self.unit)
        ))
    }
}
