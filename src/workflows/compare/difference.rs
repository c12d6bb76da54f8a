//! How one signal differs between two runs.

use serde::Serialize;

use super::residuals::{Quantity, Residual};
use super::tolerances::Tolerance;
use crate::report::Curve;
use crate::report::number::{quantity, quantity_beside};
use crate::signals::SignalName;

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
    /// The largest magnitude of the residual. `max_t_s` is its time on A's clock.
    pub max: f64,
    pub max_t_s: f64,
    /// How much B lags A, in addition to the offset. Null if the signal's shape does not determine it.
    pub lag_s: Option<f64>,
    /// The RMSE to expect between two repeats of A.
    pub scatter: Option<f64>,
    pub tolerance: Option<Tolerance>,
    /// The fraction of the samples outside the tolerance.
    pub outside: Option<f64>,
    /// Whether the signal is within its tolerance. Null if it has none.
    pub passed: Option<bool>,
    /// The duration that the samples cover, excluding gaps.
    #[serde(skip)]
    pub covered_s: f64,
    /// The sample that exceeds its tolerance most, or else comes nearest to it.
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
    /// The lower and upper envelopes of A and its repeats.
    pub repeats: [Curve; 2],
}

impl SignalDifference {
    /// Computes the statistics of the residuals, if there are any.
    pub fn measure(
        quantity: Quantity,
        offset_s: f64,
        tolerance: Option<Tolerance>,
        span_s: [f64; 2],
    ) -> Option<Self> {
        let first = quantity.residuals(offset_s).next()?;
        let pair = quantity.pairs()[0];
        // Each residual, and the time since the one before unless there is a gap between them.
        let steps = || {
            quantity.residuals(offset_s).scan(first.t_s, move |last_s, next| {
                let last_s = std::mem::replace(last_s, next.t_s);
                Some(((!pair.is_gap(last_s, next.t_s)).then_some(next.t_s - last_s), next))
            })
        };
        let (mut samples, mut sum, mut squares, mut covered_s, mut largest) = (0, 0.0, 0.0, 0.0, first);
        for (step_s, residual) in steps() {
            samples += 1;
            sum += residual.value;
            squares += residual.value.powi(2);
            covered_s += step_s.unwrap_or(0.0);
            if residual.value.abs() > largest.value.abs() {
                largest = residual;
            }
        }
        let exceedance = tolerance.and_then(|tolerance| quantity.exceedance(offset_s, tolerance));
        let worst = exceedance.map_or(largest, |exceedance| exceedance.worst);
        if worst.value.abs() > largest.value.abs() {
            largest = worst;
        }
        let curve = |of: &dyn Fn(&Residual) -> f64| {
            let points = steps().flat_map(|(step_s, next)| {
                let gap = step_s.is_none().then_some([next.t_s - pair.a.step_s(), f64::NAN]);
                gap.into_iter().chain([[next.t_s, of(&next)]])
            });
            Curve::new(span_s, points)
        };
        let (name, outside) = (quantity.name(), exceedance.map(|exceedance| exceedance.outside));
        Some(Self {
            name,
            unit: name.unit(),
            samples,
            rmse: (squares / samples as f64).sqrt(),
            bias: sum / samples as f64,
            max: largest.value.abs(),
            max_t_s: largest.t_s,
            lag_s: None,
            scatter: None,
            tolerance,
            outside,
            passed: tolerance.zip(outside).map(|(tolerance, outside)| outside <= tolerance.outliers),
            covered_s,
            worst,
            curves: Curves {
                residual: curve(&|residual| residual.value),
                tolerance: tolerance
                    .map(|tolerance| curve(&|residual| tolerance.at(residual.reference)))
                    .unwrap_or_default(),
                ..Curves::default()
            },
        })
    }

    /// Whether B's RMSE is within twice the scatter of A's repeats. It is `None` without repeats.
    pub fn is_within_scatter(&self) -> Option<bool> {
        self.scatter.map(|scatter| self.rmse <= 2.0 * scatter)
    }

    /// The failure in words, with its value, limit and time. `None` unless it failed.
    pub fn failure(&self) -> Option<String> {
        let limit = self.tolerance.filter(|_| self.passed == Some(false))?.at(self.worst.reference);
        let by = quantity_beside(self.worst.value.abs(), limit, self.unit);
        let shares = self.tolerance.zip(self.outside).filter(|(tolerance, _)| tolerance.outliers > 0.0);
        let shares = shares.map_or(String::new(), |(tolerance, outside)| {
            let [outside, allowed] = [outside, tolerance.outliers].map(|share| 100.0 * share);
            format!(
                "; {} of the samples are outside, and {} may be",
                quantity_beside(outside, allowed, "%"),
                quantity(allowed, "%")
            )
        });
        Some(format!(
            "{} differs by {by} at {:.2} s, where {} is allowed{shares}",
            self.name,
            self.worst.t_s,
            quantity(limit, self.unit)
        ))
    }
}
