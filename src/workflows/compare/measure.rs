//! Aligns two logs, measures how each signal differs, and judges the differences.

use rayon::prelude::*;

use super::align::best_shift_s;
use super::comparison::{ComparedLog, Comparison, OffsetSource};
use super::difference::{Residual, SignalDifference};
use super::pair::SignalPair;
use super::tolerances::{POSITION, Tolerances};
use super::{scatter, settings};
use crate::recording::Log;
use crate::report::Curve;
use crate::report::number::quantity;
use crate::signals::{Outcome, Signal, SignalName};

/// The signals that the offset is found from. The others follow from these, or are noisier.
const ALIGNING: [Signal; 6] =
    [Signal::X, Signal::Y, Signal::Tension, Signal::Roll, Signal::Pitch, Signal::Length];
const MAX_LAG_S: f64 = 2.0;

/// The logs to compare. They must hold the signals that `tolerances` asks for.
pub struct ComparisonInputs<'a> {
    /// The reference, which sets the clock.
    pub a: &'a Log,
    pub b: &'a Log,
    /// Further runs of the same experiment as A.
    pub repeats: &'a [Log],
    /// B's time minus A's at the same instant, or `None` to find it.
    pub offset_s: Option<f64>,
    pub tolerances: &'a Tolerances,
}

#[derive(Debug, thiserror::Error)]
#[error("{a} and {b} have no signal in common; name their columns in a --mapping file")]
pub struct NoCommonSignal {
    a: String,
    b: String,
}

impl ComparisonInputs<'_> {
    pub fn compare(&self) -> Result<Comparison, NoCommonSignal> {
        let mut signals: Vec<_> = self.a.signals().filter(|signal| self.tolerances.covers(signal)).collect();
        // A mapping lists its columns by name; the results follow an export's order.
        signals.sort_by_key(|signal| Signal::BUILT_IN.iter().take_while(|other| *other != signal).count());
        let pairs: Vec<_> =
            signals.par_iter().filter_map(|signal| SignalPair::of(*signal, self.a, self.b)).collect();
        let Some(span_s) =
            pairs.iter().map(|pair| pair.a.span_s()).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        else {
            return Err(NoCommonSignal { a: self.a.name.clone(), b: self.b.name.clone() });
        };
        let (offset_s, offset_source) = match self.offset_s {
            Some(offset_s) => (offset_s, OffsetSource::Given),
            None => find_offset_s(&pairs)
                .map_or((0.0, OffsetSource::Assumed), |offset_s| (offset_s, OffsetSource::Found)),
        };
        let repeats: Vec<_> = self.repeats.iter().map(|log| (log, self.offset_of_repeat_s(log))).collect();
        // A few at a time, since each holds all its residuals: many cores must not mean more memory.
        let mut differences: Vec<_> = pairs
            .par_iter()
            .with_min_len(pairs.len().div_ceil(4))
            .filter_map(|pair| self.measure(pair, offset_s, &repeats, span_s))
            .collect();
        differences.splice(..0, self.measure_position(&pairs, &differences, offset_s, span_s));

        let overlap_s = differences.iter().map(|difference| difference.covered_s).fold(0.0, f64::max);
        let mut failures: Vec<_> = self.lack_of_overlap(&pairs, overlap_s, offset_s).into_iter().collect();
        failures.extend(self.unjudged(&differences));
        failures.extend(differences.iter().filter_map(SignalDifference::failure));
        let headers = [self.a, self.b].map(|log| log.header.as_ref());
        Ok(Comparison {
            outcome: if failures.is_empty() { Outcome::Pass } else { Outcome::Fail },
            failures,
            a: ComparedLog::of(self.a),
            b: ComparedLog::of(self.b),
            repeats: self.repeats.iter().map(ComparedLog::of).collect(),
            offset_s,
            offset_source,
            overlap_s,
            built_in_tolerances: self.tolerances.built_in,
            signals: differences,
            settings: headers[0].zip(headers[1]).map(|(a, b)| settings::changed(a, b)),
            prediction: None,
            bench: headers[0].or(headers[1]).map(|header| header.settings.bench.clone()),
            span_s,
        })
    }

    fn offset_of_repeat_s(&self, repeat: &Log) -> f64 {
        let pairs: Vec<_> =
            ALIGNING.iter().filter_map(|signal| SignalPair::of(*signal, self.a, repeat)).collect();
        find_offset_s(&pairs).unwrap_or(0.0)
    }

    fn measure(
        &self,
        pair: &SignalPair,
        offset_s: f64,
        repeats: &[(&Log, f64)],
        span_s: [f64; 2],
    ) -> Option<SignalDifference> {
        let matched = pair.matched(offset_s);
        let residuals: Vec<_> =
            matched.map(|both| Residual { t_s: both.t_s, value: both.residual, reference: both.a }).collect();
        let tolerance = self.tolerances.signals.get(pair.signal.name()).copied();
        let mut difference =
            SignalDifference::measure(pair.signal.into(), &residuals, tolerance, span_s, |from_s, to_s| {
                pair.is_gap(from_s, to_s)
            })?;
        difference.lag_s = lag_s(&[pair], offset_s);
        difference.curves.a = Curve::new(span_s, pair.a.with_breaks());
        difference.curves.b =
            Curve::new(span_s, pair.b.with_breaks().map(|[t_s, value]| [t_s - offset_s, value]));
        if let Some(scatter) = scatter::scatter(pair, repeats, span_s) {
            (difference.scatter, difference.curves.repeats) = (Some(scatter.rmse), scatter.range);
        }
        Some(difference)
    }

    /// The distance between the two floaters.
    fn measure_position(
        &self,
        pairs: &[SignalPair],
        axes: &[SignalDifference],
        offset_s: f64,
        span_s: [f64; 2],
    ) -> Option<SignalDifference> {
        let [x, y] = [Signal::X, Signal::Y].map(|signal| pairs.iter().find(|pair| pair.signal == signal));
        let (x, y) = (x?, y?);
        let (mut a_y, mut b_y) = (y.a.cursor(), y.b.cursor());
        let distances = x.matched(offset_s).filter_map(|x| {
            let (a_y, b_y) = (a_y(x.t_s)?, b_y(x.t_s + offset_s)?);
            Some(Residual { t_s: x.t_s, value: x.residual.hypot(b_y - a_y), reference: x.a.hypot(a_y) })
        });
        let tolerance = self.tolerances.signals.get(POSITION).copied();
        let residuals: Vec<_> = distances.collect();
        let total = SignalDifference::measure(
            SignalName::literal(POSITION),
            &residuals,
            tolerance,
            span_s,
            |from_s, to_s| x.is_gap(from_s, to_s),
        )?;
        let [along, across] = [x, y].map(|pair| axes.iter().find(|axis| axis.name == pair.signal.name()));
        let (along, across) = (along?, across?);
        let scatter = along.scatter.zip(across.scatter).map(|(along, across)| along.hypot(across));
        Some(SignalDifference {
            bias: along.bias.hypot(across.bias),
            lag_s: lag_s(&[x, y], offset_s),
            scatter,
            ..total
        })
    }

    fn lack_of_overlap(&self, pairs: &[SignalPair], overlap_s: f64, offset_s: f64) -> Option<String> {
        let [a_s, b_s] = pairs.iter().fold([0.0_f64; 2], |[a_s, b_s], pair| {
            [a_s.max(pair.a.covered_s()), b_s.max(pair.b.covered_s())]
        });
        let needed_s = (self.tolerances.overlap.shorter * a_s.min(b_s))
            .max(self.tolerances.overlap.longer * a_s.max(b_s));
        (overlap_s == 0.0 || overlap_s < needed_s - 1e-6).then(|| {
            let [overlap, a, b, needed, offset] = [overlap_s, a_s, b_s, needed_s, offset_s].map(|time_s| quantity(time_s, "s"));
            format!("the runs barely overlap: {overlap} of A's {a} and B's {b} at an offset of {offset}, where {needed} is needed")
        })
    }

    /// A failure for each tolerance that was never applied, which must not look like one that was met.
    fn unjudged(&self, differences: &[SignalDifference]) -> Vec<String> {
        if self.tolerances.built_in {
            let none =
                !differences.is_empty() && differences.iter().all(|difference| difference.passed.is_none());
            let words = "no shared signal has a built-in tolerance; give some with --tolerances";
            return none.then(|| words.to_owned()).into_iter().collect();
        }
        let names = self.tolerances.signals.keys();
        let missing =
            names.filter(|name| differences.iter().all(|difference| difference.name != name.as_str()));
        missing.map(|name| format!("{name} has a tolerance, but the runs share no sample of it")).collect()
    }
}

fn find_offset_s(pairs: &[SignalPair]) -> Option<f64> {
    let preferred: Vec<_> = pairs.iter().filter(|pair| ALIGNING.contains(&pair.signal)).collect();
    best_shift_s(&if preferred.is_empty() { pairs.iter().collect() } else { preferred }, 0.0, f64::INFINITY)
}

fn lag_s(pairs: &[&SignalPair], offset_s: f64) -> Option<f64> {
    best_shift_s(pairs, offset_s, MAX_LAG_S).map(|shift_s| ((shift_s - offset_s) * 1e5).round() / 1e5 + 0.0)
}
