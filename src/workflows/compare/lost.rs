//! Finds the signals that one run has and the other lacks, for all or part of their overlap.

use std::fmt;

use serde::Serialize;

use crate::recording::{Log, Series};
use crate::report::number::quantity;
use crate::signals::{ShadowSample, Signal, SignalName};

/// A signal that is missing from one run while the other has it.
#[derive(Debug, Clone, Serialize)]
pub struct LostSignal {
    pub signal: SignalName,
    /// The side that lacks it: `A` or `B`.
    pub side: char,
    /// For how long the signal is missing within the overlap. Null if that side never has it.
    pub lost_s: Option<f64>,
    /// When the signal is first missing, on A's clock.
    pub from_s: Option<f64>,
}

impl LostSignal {
    /// Finds where A or B lacks a signal. The shadow twin's and the true signals exist only on some plants,
    /// so their complete absence does not count.
    pub fn find(signal: Signal, a: &Log, b: &Log, offset_s: f64) -> Vec<Self> {
        let [of_a, of_b] = [a, b].map(|log| log.series(signal));
        let is_on_every_plant =
            !ShadowSample::is_signal(signal.into()) && !signal.name().starts_with("true_");
        let sides = [('A', a, &of_a, &of_b, -offset_s), ('B', b, &of_b, &of_a, offset_s)];
        let lost = sides.into_iter().filter_map(|(side, log, own, other, shift_s)| {
            let never = Self { signal: signal.into(), side, lost_s: None, from_s: None };
            let (other, Some(own)) = (other.as_ref()?, own) else {
                return is_on_every_plant.then_some(never);
            };
            let (lost_s, from_s) = missing_s(own, log.span_s(), other, shift_s)?;
            let from_s = if side == 'A' { from_s + shift_s } else { from_s };
            Some(Self { lost_s: Some(lost_s), from_s: Some(from_s), ..never })
        });
        lost.collect()
    }
}

/// For how long `own` lacks samples that `other` has, within its log's span, and when that starts on the
/// other's clock.
fn missing_s(own: &Series, [start_s, end_s]: [f64; 2], other: &Series, shift_s: f64) -> Option<(f64, f64)> {
    let mut at = own.cursor();
    let times_s =
        other.samples().map(|[t_s, _]| t_s).filter(|t_s| (start_s..=end_s).contains(&(t_s + shift_s)));
    let mut missing_s = times_s.filter(|t_s| at(t_s + shift_s).is_none());
    let from_s = missing_s.next()?;
    let lost_s = (1 + missing_s.count()) as f64 * other.step_s();
    own.is_gap(0.0, lost_s).then_some((lost_s, from_s))
}

impl fmt::Display for LostSignal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { signal, side, .. } = self;
        match self.lost_s.zip(self.from_s) {
            Some((lost_s, from_s)) => {
                write!(f, "{side} lost {signal} for {}, first at {from_s:.2} s", quantity(lost_s, "s"))
            }
            None => write!(f, "{side} has no {signal}"),
        }
    }
}
