//! One check on a signal, judged sample by sample in constant memory.

use std::fmt;

use super::CheckResult;
use crate::recording::{Series, difference};
use crate::report::number::{quantity, quantity_beside, with_unit};
use crate::settings::{Aim, Check, Stat};
use crate::signals::{Row, Signal, SignalName, SignalTable};

#[derive(Debug, Clone, Copy, Default)]
struct Sample {
    t_s: f64,
    value: f64,
}

/// The first, last and extreme samples of a window that is not empty.
#[derive(Debug, Clone, Copy)]
struct Seen {
    first: Sample,
    last: Sample,
    lowest: Sample,
    highest: Sample,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// A window's start and end, in seconds.
#[derive(Debug, Clone, Copy)]
struct Window(f64, f64);

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {} to {}", quantity(self.0, "s"), quantity(self.1, "s"))
    }
}

/// The end of a run that stopped earlier than its scenario planned.
#[derive(Debug, Clone, Copy)]
pub struct EarlyEnd {
    /// The time at which the run ended, or `None` before time zero.
    pub t_s: Option<f64>,
}

impl EarlyEnd {
    pub fn is_before(self, t_s: f64) -> bool {
        self.t_s.is_none_or(|end_s| end_s < t_s - 1e-7)
    }
}

impl fmt::Display for EarlyEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.t_s {
            Some(t_s) => write!(f, "the run ended at {t_s:.2} s, before this window did"),
            None => write!(f, "the run ended before time zero"),
        }
    }
}

/// Why a check has no value to bound, and so fails.
#[derive(Debug, thiserror::Error)]
enum NoValue {
    #[error("not judged: {0}")]
    CutShort(EarlyEnd),
    #[error("this run has no signal {0}")]
    NoSignal(SignalName),
    #[error("not judged: samples were lost from {since_s:.2} s")]
    Lost { since_s: f64 },
    #[error("no samples {0}")]
    NoSamples(Window),
    #[error("the baseline has no value for {unmatched} of the {total} samples {window}")]
    NoBaseline { unmatched: u64, total: u64, window: Window },
    #[error("no reference {0}; give the check a `target`")]
    NoReference(Window),
    #[error(
        "never settled: {} from its target at {:.2} s, outside the band of {}",
        quantity(error.value.abs(), unit), error.t_s, quantity(*band, unit)
    )]
    NeverSettled { error: Sample, band: f64, unit: &'static str },
    #[error("no step to overshoot: the signal is on its target at {t_s:.2} s")]
    NoStep { t_s: f64 },
}

#[derive(Debug, Clone)]
pub struct SignalCheck {
    check: Check,
    name: SignalName,
    /// The signal, or `None` if the run has none of that name.
    signal: Option<Signal>,
    aim: Option<Aim>,
    baseline: Option<Series>,
    pub from_s: f64,
    pub to_s: f64,
    /// The time from which samples in its window were lost.
    pub lost_since_s: Option<f64>,
    seen: Option<Seen>,
    mean: Mean,
    mean_square: Mean,
    mean_error: Mean,
    /// The latest value of the reference.
    target: Option<f64>,
    last_error: Sample,
    /// The time since which the signal has been within the band.
    settled_s: Option<f64>,
    first_outside_s: Option<f64>,
    /// The number of samples for which the baseline has no value.
    unmatched: u64,
}

impl SignalCheck {
    pub fn new(
        check: &Check,
        name: SignalName,
        signals: &SignalTable,
        duration_s: f64,
        baseline: Option<Series>,
    ) -> Self {
        let to_s = check.to_s.unwrap_or(duration_s);
        let steady = check.stat == Some(Stat::SteadyStateError);
        Self {
            check: check.clone(),
            name,
            signal: signals.find(name),
            aim: check.aim(),
            baseline,
            from_s: check.from_s.unwrap_or(if steady { 0.9 * to_s } else { 0.0 }),
            to_s,
            lost_since_s: None,
            seen: None,
            mean: Mean::default(),
            mean_square: Mean::default(),
            mean_error: Mean::default(),
            target: None,
            last_error: Sample::default(),
            settled_s: None,
            first_outside_s: None,
            unmatched: 0,
        }
    }

    /// Takes a row from inside the window.
    pub fn observe(&mut self, t_s: f64, row: &Row) {
        let Some(signal) = self.signal else { return };
        let Some(mut value) = row.get(signal) else { return };
        if self.check.baseline.is_some() {
            let Some(expected) = self.baseline.as_ref().and_then(|baseline| baseline.at(t_s)) else {
                self.unmatched += 1;
                return;
            };
            value = difference(signal, value, expected).abs();
        }
        let sample = Sample { t_s, value };
        let seen =
            self.seen.get_or_insert(Seen { first: sample, last: sample, lowest: sample, highest: sample });
        seen.last = sample;
        if value < seen.lowest.value {
            seen.lowest = sample;
        } else if value > seen.highest.value {
            seen.highest = sample;
        }
        self.mean.add(value);
        self.mean_square.add(value * value);
        if self.margin(value) < 0.0 {
            self.first_outside_s.get_or_insert(t_s);
        }
        self.follow_target(sample, row);
    }

    fn follow_target(&mut self, sample: Sample, row: &Row) {
        let target = self.aim.and_then(|aim| match aim {
            Aim::Value(value) => Some(value),
            Aim::Reference(signal) => row.get(signal),
        });
        // Without a reference, as during a safe stop, the error is undefined.
        let Some(target) = target else { return };
        self.target = Some(target);
        self.last_error = Sample { value: sample.value - target, ..sample };
        self.mean_error.add(self.last_error.value);
        let within = self.check.band.is_some_and(|band| self.last_error.value.abs() <= band);
        self.settled_s = within.then(|| self.settled_s.unwrap_or(sample.t_s));
    }

    /// How far inside the bounds a value is; negative outside them.
    fn margin(&self, value: f64) -> f64 {
        let above = self.check.min.map_or(f64::INFINITY, |min| value - min);
        above.min(self.check.max.map_or(f64::INFINITY, |max| max - value))
    }

    pub fn conclude(&self, early_end: Option<EarlyEnd>) -> CheckResult {
        let Check { stat, min, max, .. } = self.check;
        let unit = match stat {
            Some(Stat::SettlingTime) => "s",
            Some(Stat::Overshoot) => "%",
            _ => self.name.unit(),
        };
        // A sample that was out of bounds before the end fails the check, whatever might have followed.
        let has_failed = |end: &EarlyEnd| {
            let is_above = self.seen.zip(max).is_some_and(|(seen, max)| seen.highest.value > max);
            let is_below = self.seen.zip(min).is_some_and(|(seen, min)| seen.lowest.value < min);
            let is_final =
                stat.is_none() || stat == Some(Stat::Max) && is_above || stat == Some(Stat::Min) && is_below;
            is_final && self.first_outside_s.is_some_and(|t_s| !end.is_before(t_s))
        };
        let cut_short = early_end.filter(|end| end.is_before(self.to_s) && !has_failed(end));
        let measured = cut_short.map_or_else(|| self.measure(), |end| Err(NoValue::CutShort(end)));
        let sample = measured.as_ref().ok();
        CheckResult {
            signal: Some(self.name),
            passed: sample.is_some_and(|sample| self.margin(sample.value) >= 0.0),
            judged: !matches!(measured, Err(NoValue::CutShort(_) | NoValue::Lost { .. })),
            requirements: self.check.requirements(),
            value: sample.map(|sample| sample.value),
            unit: unit.to_owned(),
            name: self.check.name.clone().unwrap_or_else(|| self.subject()),
            stat,
            min,
            max,
            from_s: self.from_s,
            to_s: Some(self.to_s).filter(|to_s| to_s.is_finite()),
            t_s: sample.or(self.seen.as_ref().map(|seen| &seen.last)).map(|sample| sample.t_s),
            message: measured.map_or_else(|why| why.to_string(), |sample| self.describe(sample, unit)),
        }
    }

    fn subject(&self) -> String {
        let stat = match self.check.stat {
            None => String::new(),
            Some(stat) if stat.is_of_a_response() => format!("{} of ", stat.to_string().replace('_', " ")),
            Some(stat) => format!("{stat} "),
        };
        let baseline = if self.check.baseline.is_some() { " from the baseline" } else { "" };
        format!("{stat}{}{baseline}", self.name)
    }

    /// The value that the bounds apply to.
    fn measure(&self) -> Result<Sample, NoValue> {
        self.signal.ok_or(NoValue::NoSignal(self.name))?;
        let window = Window(self.from_s, self.to_s);
        if let Some(since_s) = self.lost_since_s {
            return Err(NoValue::Lost { since_s });
        }
        // Up to a tenth of the samples may fall off the baseline's ends or in its gaps.
        if self.unmatched * 9 > self.mean.count {
            let total = self.unmatched + self.mean.count;
            return Err(NoValue::NoBaseline { unmatched: self.unmatched, total, window });
        }
        let seen = self.seen.ok_or(NoValue::NoSamples(window))?;
        let at_end = |value: Option<f64>| Sample { value: value.unwrap_or(f64::NAN), ..seen.last };
        let target = || self.target.ok_or(NoValue::NoReference(window));
        match self.check.stat {
            None if self.margin(seen.lowest.value) < self.margin(seen.highest.value) => Ok(seen.lowest),
            None | Some(Stat::Max) => Ok(seen.highest),
            Some(Stat::Min) => Ok(seen.lowest),
            Some(Stat::Final) => Ok(seen.last),
            Some(Stat::Mean) => Ok(at_end(self.mean.get())),
            Some(Stat::Rms) => Ok(at_end(self.mean_square.get().map(f64::sqrt))),
            Some(Stat::SteadyStateError) => target().map(|_| at_end(self.mean_error.get().map(f64::abs))),
            Some(Stat::SettlingTime) => target().and_then(|_| self.settling_time()),
            Some(Stat::Overshoot) => overshoot(seen, target()?),
        }
    }

    fn settling_time(&self) -> Result<Sample, NoValue> {
        let t_s = self.settled_s.ok_or(NoValue::NeverSettled {
            error: self.last_error,
            band: self.check.band.unwrap_or(0.0),
            unit: self.name.unit(),
        })?;
        // Rounded, so that 5.3 s − 1.3 s meets a limit of 4 s.
        Ok(Sample { t_s, value: ((t_s - self.from_s).max(0.0) * 1e9).round() / 1e9 })
    }

    fn describe(&self, Sample { t_s, value }: Sample, unit: &str) -> String {
        let limit = |limit: f64| with_unit(limit.to_string(), unit);
        let (nearest, verdict) = match (self.check.min, self.check.max) {
            (Some(min), _) if value < min => (min, format!(", below the limit of {}", limit(min))),
            (_, Some(max)) if value > max => (max, format!(", above the limit of {}", limit(max))),
            (Some(min), Some(max)) => (value, format!(", within {min} to {}", limit(max))),
            (Some(min), None) => (value, format!(", at least {}", limit(min))),
            (None, Some(max)) => (value, format!(", at most {}", limit(max))),
            (None, None) => (value, String::new()),
        };
        let when = match self.check.stat {
            Some(Stat::Mean | Stat::Rms | Stat::SteadyStateError) => {
                format!("from {:.2} to {t_s:.2} s", self.from_s)
            }
            _ => format!("at {t_s:.2} s"),
        };
        let since = self.first_outside_s.filter(|first_s| self.check.stat.is_none() && *first_s < t_s);
        let since = since.map(|first_s| format!(", first crossed at {first_s:.2} s")).unwrap_or_default();
        format!("{} {when}{verdict}{since}", quantity_beside(value, nearest, unit))
    }
}

fn overshoot(seen: Seen, target: f64) -> Result<Sample, NoValue> {
    let step = target - seen.first.value;
    let peak = if step > 0.0 { seen.highest } else { seen.lowest };
    let percent = 100.0 * (peak.value - target) / step;
    if !percent.is_finite() {
        return Err(NoValue::NoStep { t_s: seen.first.t_s });
    }
    Ok(Sample { value: percent.max(0.0), ..peak })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_passes_only_if_the_run_has_its_signal() {
        let (mut signals, mut row) = (SignalTable::default(), Row::default());
        let cost = signals.add("law_cost", "").unwrap();
        row[cost] = 0.5;
        let passed = [signals, SignalTable::default()].map(|signals| {
            let bound = Check { max: Some(1.0), ..Check::default() };
            let mut check = SignalCheck::new(&bound, cost.into(), &signals, 1.0, None);
            check.observe(0.0, &row);
            check.conclude(None).passed
        });
        assert_eq!(passed, [true, false]);
    }
}
