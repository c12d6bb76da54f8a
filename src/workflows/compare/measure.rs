//! Aligns two logs, measures how each signal differs, and judges the differences.

use rayon::prelude::*;

use super::align::{ALIGNING, aligning, best_shift_s};
use super::comparison::{ComparedLog, Comparison, OffsetSource};
use super::difference::SignalDifference;
use super::lost::LostSignal;
use super::pair::{SignalPair, spans_s};
use super::residuals::Quantity;
use super::rivals::revealing_offset_s;
use super::tolerances::{POSITION, Tolerances};
use super::{scatter, settings};
use crate::recording::{Completeness, Log};
use crate::report::Curve;
use crate::report::number::quantity;
use crate::signals::{Outcome, Signal};

const MAX_LAG_S: f64 = 2.0;

/// The logs to compare. They must hold the signals that `tolerances` asks for.
pub struct ComparisonInputs<'a> {
    /// The reference, which sets the clock.
    pub a: &'a Log,
    pub b: &'a Log,
    /// Repeats of A's experiment.
    pub repeats: &'a [Log],
    /// B's time minus A's at the same instant, or `None` to find it.
    pub offset_s: Option<f64>,
    pub tolerances: &'a Tolerances,
    /// Whether a run that faulted or was aborted may pass against one that ended otherwise.
    pub allow_incomplete: bool,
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
        let Some([span_s, b_span_s]) = spans_s(&pairs) else {
            return Err(NoCommonSignal { a: self.a.name.clone(), b: self.b.name.clone() });
        };
        let (offset_s, offset_source) = match self.offset_s {
            Some(offset_s) => (offset_s, OffsetSource::Given),
            None => find_offset_s(&pairs)
                .map_or((0.0, OffsetSource::Assumed), |offset_s| (offset_s, OffsetSource::Found)),
        };
        let is_given = offset_source == OffsetSource::Given;
        let (offset_s, offset_source, best_fit_offset_s) =
            match (!is_given).then(|| revealing_offset_s(&pairs, offset_s, self.tolerances)).flatten() {
                Some(rival_s) => (rival_s, OffsetSource::Found, Some(offset_s)),
                None => (offset_s, offset_source, None),
            };
        let repeats: Vec<_> = self.repeats.iter().map(|log| (log, self.offset_of_repeat_s(log))).collect();
        let quantities = Quantity::all(&pairs);
        // Run only a few at a time: each holds its transforms, and memory must not grow with the number of
        // cores.
        let mut differences: Vec<_> = quantities
            .par_iter()
            .with_min_len(quantities.len().div_ceil(4))
            .filter_map(|quantity| self.measure(*quantity, offset_s, &repeats, span_s))
            .collect();
        complete_position(&mut differences);

        let overlap_s = differences.iter().map(|difference| difference.covered_s).fold(0.0, f64::max);
        let mut failures: Vec<_> = self.lack_of_overlap(&pairs, overlap_s, offset_s).into_iter().collect();
        if failures.is_empty() {
            failures.extend(self.barely_shared(&pairs, &differences, overlap_s));
        }
        failures.splice(..0, self.unlike_endings());
        failures.extend(self.unjudged(&differences));
        failures.extend(differences.iter().filter_map(SignalDifference::failure));
        let [starts_s, ends_s] = [0, 1].map(|end| b_span_s[end] - offset_s - span_s[end]);
        let beyond_s = |[from_s, to_s]: [f64; 2], excess_s: [f64; 2]| {
            excess_s.map(|s| s.clamp(0.0, to_s - from_s) + 0.0)
        };
        let headers = [self.a, self.b].map(|log| log.header.as_ref());
        Ok(Comparison {
            outcome: if failures.is_empty() { Outcome::Pass } else { Outcome::Fail },
            failures,
            a: ComparedLog::of(self.a),
            b: ComparedLog::of(self.b),
            repeats: self.repeats.iter().map(ComparedLog::of).collect(),
            offset_s,
            offset_source,
            best_fit_offset_s,
            overlap_s,
            unjudged_s: [beyond_s(span_s, [starts_s, -ends_s]), beyond_s(b_span_s, [-starts_s, ends_s])],
            lost: self.lost(offset_s),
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
        quantity: Quantity,
        offset_s: f64,
        repeats: &[(&Log, f64)],
        span_s: [f64; 2],
    ) -> Option<SignalDifference> {
        let tolerance = self.tolerances.of(&quantity.name());
        let mut difference = SignalDifference::measure(quantity, offset_s, tolerance, span_s)?;
        difference.lag_s = lag_s(quantity.pairs(), offset_s);
        if let Quantity::Signal(pair) = quantity {
            difference.curves.a = Curve::new(span_s, pair.a.with_breaks());
            difference.curves.b =
                Curve::new(span_s, pair.b.with_breaks().map(|[t_s, value]| [t_s - offset_s, value]));
            if let Some(scatter) = scatter::scatter(pair, repeats, span_s) {
                (difference.scatter, difference.curves.repeats) = (Some(scatter.rmse), scatter.range);
            }
        }
        Some(difference)
    }

    fn lost(&self, offset_s: f64) -> Vec<LostSignal> {
        let of_b_alone =
            self.b.signals().filter(|signal| self.a.signals().all(|own| own.name() != signal.name()));
        let signals = self.a.signals().chain(of_b_alone).filter(|signal| self.tolerances.covers(signal));
        signals.flat_map(|signal| LostSignal::find(signal, self.a, self.b, offset_s)).collect()
    }

    fn unlike_endings(&self) -> Option<String> {
        let [a, b] = [self.a, self.b].map(|log| {
            let [from_s, to_s] = log.span_s();
            let verb = match log.completeness() {
                Completeness::Whole => "ran for",
                Completeness::Faulted => "ended in a fault after",
                Completeness::Aborted => "was aborted after",
            };
            format!("{verb} {}", quantity(to_s - from_s, "s"))
        });
        (!self.allow_incomplete && self.a.completeness() != self.b.completeness())
            .then(|| format!("A {a}, but B {b}; --allow-incomplete judges only the part that they share"))
    }

    /// A failure for each judged signal that one side lacks for too much of the overlap.
    fn barely_shared(
        &self,
        pairs: &[SignalPair],
        differences: &[SignalDifference],
        overlap_s: f64,
    ) -> Vec<String> {
        let judged = Quantity::all(pairs)
            .into_iter()
            .filter(|compared| self.tolerances.of(&compared.name()).is_some());
        let lacking = judged.filter_map(|compared| {
            let (name, pair) = (compared.name(), compared.pairs()[0]);
            // Both runs may lack a signal at the same times, as with a reference signal.
            let overlap_s = overlap_s.min(pair.a.covered_s().max(pair.b.covered_s()));
            let needed_s = self.tolerances.overlap.shorter * overlap_s;
            let difference = differences.iter().find(|difference| difference.name == name);
            let covered_s = difference.map_or(0.0, |difference| difference.covered_s);
            let [covered, overlap, needed] =
                [covered_s, overlap_s, needed_s].map(|time_s| quantity(time_s, "s"));
            (covered_s < needed_s - 1e-6).then(|| {
                format!(
                    "{name} was lost: the runs share {covered} of it in {overlap}, where {needed} is needed"
                )
            })
        });
        lacking.collect()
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

    /// A failure for each tolerance that was never applied, so that it does not look as if it was met.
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

/// Sets the position's bias and scatter by combining those of its two axes.
fn complete_position(differences: &mut [SignalDifference]) {
    let axis = |signal: Signal| {
        differences.iter().find(|axis| axis.name == signal.name()).map(|axis| (axis.bias, axis.scatter))
    };
    if let Some((x, y)) = axis(Signal::X).zip(axis(Signal::Y))
        && let Some(position) = differences.iter_mut().find(|difference| difference.name == POSITION)
    {
        position.bias = x.0.hypot(y.0);
        position.scatter = x.1.zip(y.1).map(|(along, across)| along.hypot(across));
    }
}

fn find_offset_s(pairs: &[SignalPair]) -> Option<f64> {
    best_shift_s(&aligning(pairs), 0.0, f64::INFINITY)
}

fn lag_s(pairs: &[&SignalPair], offset_s: f64) -> Option<f64> {
    best_shift_s(pairs, offset_s, MAX_LAG_S).map(|shift_s| ((shift_s - offset_s) * 1e5).round() / 1e5 + 0.0)
}
