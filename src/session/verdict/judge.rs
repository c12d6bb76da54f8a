//! Follows a run as it happens, or from its file, and gives the verdict.

use super::check::{EarlyEnd, SignalCheck};
use super::{CheckResult, RaisedFault, Reason, RunEnd, Summary};
use crate::controller::scenario::Ending;
use crate::recording::{Header, Log, RunClock, Series};
use crate::settings::{Check, Problem, Scenario, Settings, Stat};
use crate::signals::{
    Blocker, DriveError, EMULATION_ERROR, Entry, Event, Fault, Outcome, PlantKind, Signal, SignalTable,
    State, Tick, Timing,
};

/// The tolerance for comparing times. It is less than any period, and more than the clock's rounding after a
/// week.
const SLACK_S: f64 = 1e-7;
/// The warning of a run whose safe stop was not confirmed.
pub const LEVEL_UNCERTAINTY: &str = "the table may not be level; look at it, and try `tiptilt level`";

#[derive(Debug, Clone)]
enum Item {
    Signal(Box<SignalCheck>),
    Metric(Box<SignalCheck>),
    Fault(Expectation),
}

#[derive(Debug, Clone)]
struct Expectation {
    name: Option<String>,
    requirements: Vec<String>,
    fault: Fault,
    from_s: f64,
    to_s: f64,
    came_s: Option<f64>,
}

/// Judges a scenario's checks sample by sample, and concludes the run.
#[derive(Debug, Clone)]
pub struct Judge {
    items: Vec<Item>,
    duration_s: f64,
    run_clock: RunClock,
    /// The clock time at which the present gap in the samples began, if there is one.
    gap_since_s: Option<f64>,
    emulation_error: Option<Signal>,
    /// The largest emulation error so far.
    emulation_error_m: Option<f64>,
    /// The time of the safe stop's first cycle, or until then of the latest cycle.
    ran_until_s: Option<f64>,
    is_stopping: bool,
}

impl Judge {
    /// Builds the judge. It reads the checks' baselines, so call it before anything moves.
    pub fn new(settings: &Settings, signals: &SignalTable) -> Result<Self, Problem> {
        let checks = settings.scenario.checks_and_metrics();
        let baselines: Result<_, _> =
            checks.map(|(key, check)| read_baseline(&key, check, signals)).collect();
        Ok(Self::with_baselines(&settings.scenario, signals, baselines?))
    }

    /// Builds the judge of a recorded run, whose baselines may be gone. The checks that use them then fail.
    pub fn lenient(settings: &Settings, signals: &SignalTable) -> Self {
        let baselines = settings
            .scenario
            .checks_and_metrics()
            .map(|(key, check)| read_baseline(&key, check, signals).ok().flatten());
        Self::with_baselines(&settings.scenario, signals, baselines.collect())
    }

    /// Builds the judge from `baselines`, which are those of the checks and then those of the metrics.
    fn with_baselines(
        scenario: &Scenario,
        signals: &SignalTable,
        mut baselines: Vec<Option<Series>>,
    ) -> Self {
        let duration_s = scenario.duration_s.unwrap_or(f64::INFINITY);
        let follow = |check: &Check, baseline| {
            Some(Box::new(SignalCheck::new(check, check.signal?, signals, duration_s, baseline)))
        };
        let expect = |check: &Check, to_s| {
            let (name, requirements, from_s) =
                (check.name.clone(), check.requirements(), check.from_s.unwrap_or(0.0));
            Some(Item::Fault(Expectation {
                name,
                requirements,
                fault: check.fault?,
                from_s,
                to_s,
                came_s: None,
            }))
        };
        let metrics = scenario.metrics.iter().zip(baselines.split_off(scenario.checks.len())).filter_map(
            |(metric, baseline)| {
                follow(&Check { stat: metric.stat.or(Some(Stat::Max)), ..metric.clone() }, baseline)
                    .map(Item::Metric)
            },
        );
        let checks = scenario.checks.iter().zip(baselines).filter_map(|(check, baseline)| {
            follow(check, baseline)
                .map(Item::Signal)
                .or_else(|| expect(check, check.to_s.unwrap_or(duration_s)))
        });
        let injected = scenario.faults.iter().filter_map(|fault| {
            expect(
                &Check { fault: fault.expect, from_s: Some(fault.at_s), ..Check::default() },
                f64::INFINITY,
            )
        });
        let items = checks.chain(injected).chain(metrics).collect();
        Self {
            items,
            duration_s,
            run_clock: RunClock::default(),
            gap_since_s: None,
            emulation_error: signals.find(EMULATION_ERROR),
            emulation_error_m: None,
            ran_until_s: None,
            is_stopping: false,
        }
    }

    /// Feeds an entry to the checks. Faults are not taken from the entries but from the engine's log, which
    /// cannot lose any.
    pub fn observe(&mut self, entry: &Entry) {
        match *entry {
            Entry::Tick(ref tick) => self.observe_tick(tick),
            Entry::Dropped { clock_s, .. } => _ = self.gap_since_s.get_or_insert(clock_s),
            _ => {}
        }
    }

    /// Marks as not judged each check whose window overlaps the gap that ends at `until_s`.
    fn close_gap(&mut self, until_s: f64) {
        let Some(clock_s) = self.gap_since_s.take() else { return };
        let since_s = if self.run_clock.has_started() { self.run_clock.time_s(clock_s) } else { 0.0 };
        for item in &mut self.items {
            if let Item::Signal(check) | Item::Metric(check) = item
                && since_s <= check.to_s + SLACK_S
                && until_s > check.from_s
            {
                check.lost_since_s.get_or_insert(since_s.max(check.from_s));
            }
        }
    }

    fn observe_tick(&mut self, tick: &Tick) {
        let Some(t_s) = self.run_clock.observe(tick) else {
            self.gap_since_s = None;
            return;
        };
        self.close_gap(t_s);
        let error_m = self.emulation_error.and_then(|signal| tick.row.get(signal));
        self.emulation_error_m = self.emulation_error_m.into_iter().chain(error_m).reduce(f64::max);
        if !self.is_stopping {
            self.ran_until_s = Some(t_s);
            self.is_stopping = matches!(tick.status.state, State::Stopping | State::Faulted);
        }
        // The cycle at `duration_s` itself may already be the first of the closing stop.
        let closing = t_s >= self.duration_s - SLACK_S && tick.status.state != State::Running;
        for item in &mut self.items {
            if let Item::Signal(check) | Item::Metric(check) = item
                && (check.from_s - SLACK_S..=check.to_s + SLACK_S).contains(&t_s)
                && !(closing && check.to_s <= self.duration_s)
            {
                check.observe(t_s, &tick.row);
            }
        }
    }

    /// Matches a fault against the expected ones, and returns whether it was expected. A fault that comes
    /// before its window was not.
    fn meet_expectations(&mut self, fault: Fault, t_s: f64) -> bool {
        let mut expected = false;
        for item in &mut self.items {
            if let Item::Fault(expectation) = item
                && expectation.fault == fault
                && t_s >= expectation.from_s - SLACK_S
            {
                expectation.came_s.get_or_insert(t_s);
                expected = true;
            }
        }
        expected
    }

    pub fn conclude(mut self, header: &Header, end: &RunEnd, timing: Timing) -> Summary {
        let log = &end.log;
        self.close_gap(f64::INFINITY);
        let mut faults = Vec::new();
        for logged in &log.faults {
            // Records that were really lost are never what a scenario asked for.
            let is_loss = logged.fault == Fault::RecorderFailed && log.dropped > 0;
            let expected =
                !is_loss && logged.t_s.is_some_and(|t_s| self.meet_expectations(logged.fault, t_s));
            let value = logged.value.filter(|value| value.is_finite());
            faults.push(RaisedFault {
                name: logged.fault,
                t_s: logged.t_s,
                device: logged.device,
                value,
                expected,
            });
        }
        let is_as_planned = match log.ending {
            Some(Ending::Completed) => true,
            Some(Ending::Faulted) => faults.first().is_some_and(|fault| fault.expected),
            _ => false,
        };
        let early_end = (!is_as_planned).then_some(EarlyEnd { t_s: self.ran_until_s });
        let (mut checks, mut metrics) = (Vec::new(), Vec::new());
        for item in &self.items {
            match item {
                Item::Signal(check) => checks.push(check.conclude(early_end)),
                Item::Metric(metric) => metrics.push(metric.conclude(early_end).into()),
                Item::Fault(expectation) => checks.push(expectation.conclude(early_end)),
            }
        }
        let (reason, message) = objection(end, &faults, &checks).unzip();
        // An idle cycle latches no fault, but a script needs the name of the one that prevented arming.
        if let Some(Ending::NeverArmed(Blocker::Fault { fault: name, device })) = log.ending
            && faults.iter().all(|fault| fault.name != name)
        {
            faults.push(RaisedFault { name, t_s: None, device, value: None, expected: false });
        }
        let mut summary = Summary {
            outcome: reason.map_or(Outcome::Pass, Reason::outcome),
            reason,
            message,
            plant: header.plant,
            scenario: header.scenario.clone(),
            seed: header.seed,
            version: header.version.clone(),
            settings_hash: header.settings_hash.clone(),
            started_at: format!("{:.3}", header.started_at),
            elapsed_s: log.elapsed_s,
            tare_n: end.tare_n,
            emulation_error_m: self.emulation_error_m,
            faults,
            checks,
            metrics,
            labels: header.settings.scenario.labels.clone(),
            timing,
            dropped_records: log.dropped,
            adjustments: Vec::new(),
            warnings: log
                .brake_time_out
                .iter()
                .chain(&log.despin_time_out)
                .map(Event::to_string)
                .chain(end.warnings.iter().cloned())
                .collect(),
        };
        end.unconfirmed_stop.iter().for_each(|why| doubt_the_stop(&mut summary, why));
        summary
    }
}

/// The most serious reason not to pass the run, with its message.
fn objection(end: &RunEnd, faults: &[RaisedFault], checks: &[CheckResult]) -> Option<(Reason, String)> {
    // Only a loop that hung or panicked leaves no ending.
    let ending = end.log.ending.unwrap_or(Ending::Faulted);
    let reason = match (ending, faults.iter().find(|fault| !fault.expected)) {
        (Ending::Unreachable | Ending::NeverArmed(Blocker::Silent(_)), _) => Reason::DeviceUnreachable,
        (Ending::Busy, _) => Reason::BenchBusy,
        (Ending::Latched | Ending::NeverArmed(_), _) => Reason::SafetyFault,
        (_, Some(fault)) => return Some((Reason::SafetyFault, fault.to_string())),
        (Ending::Faulted, _) if faults.is_empty() => Reason::SafetyFault,
        (Ending::Stopped, _) => Reason::Interrupted,
        (Ending::Cut, _) => Reason::RecordingCut,
        (
            Ending::PrepareTimedOut { .. }
            | Ending::WaitTimedOut { .. }
            | Ending::OutOfTime { .. }
            | Ending::ReleaseMissed { .. },
            _,
        ) => Reason::TimedOut,
        (Ending::Completed | Ending::Faulted, _) => {
            let mut failed = checks.iter().filter(|check| !check.passed);
            let first = failed.next()?;
            let message = match failed.count() {
                0 => first.to_string(),
                more => format!("{first} (and {more} more)"),
            };
            return Some((Reason::CheckFailed, message));
        }
    };
    Some((reason, end.detail.clone().unwrap_or_else(|| ending.to_string())))
}

/// Records a stop that the drives did not confirm. That is a fault, unless the scenario expected a fault on a
/// simulated bench.
fn doubt_the_stop(summary: &mut Summary, why: &DriveError) {
    if summary.plant != PlantKind::Hardware && summary.faults.iter().any(|fault| fault.expected) {
        return tracing::debug!("after the expected fault, the stop was not confirmed: {why}");
    }
    tracing::error!("THE TABLE MAY NOT BE LEVEL: {why}; look at it now, and try `tiptilt level`");
    summary.warnings.push(LEVEL_UNCERTAINTY.to_owned());
    let doubt = format!("the safe stop was not confirmed: {why}");
    if summary.outcome == Outcome::Fault {
        summary.message = summary.message.take().map(|cause| format!("{cause}; then {doubt}"));
    } else {
        (summary.outcome, summary.reason, summary.message) =
            (Outcome::Fault, Some(Reason::DeviceUnreachable), Some(doubt));
    }
}

impl Expectation {
    fn conclude(&self, early_end: Option<EarlyEnd>) -> CheckResult {
        let cut_short = early_end.filter(|end| self.came_s.is_none() && end.is_before(self.to_s));
        let passed = self.came_s.is_some_and(|t_s| t_s <= self.to_s + SLACK_S);
        let to_s = Some(self.to_s).filter(|to_s| to_s.is_finite());
        let window = match to_s {
            Some(to_s) => format!("from {} to {to_s} s", self.from_s),
            None => format!("from {} s on", self.from_s),
        };
        CheckResult {
            signal: None,
            passed,
            judged: cut_short.is_none(),
            requirements: self.requirements.clone(),
            value: self.came_s,
            unit: "s".to_owned(),
            name: self.name.clone().unwrap_or_else(|| format!("fault {}", self.fault)),
            stat: None,
            min: Some(self.from_s),
            max: to_s,
            from_s: self.from_s,
            to_s,
            t_s: self.came_s,
            message: match self.came_s {
                Some(t_s) if passed => format!("came at {t_s:.2} s, as expected {window}"),
                Some(t_s) => format!("came late, at {t_s:.2} s; expected {window}"),
                None => cut_short
                    .map_or(format!("never came; expected {window}"), |end| format!("not judged: {end}")),
            },
        }
    }
}

fn read_baseline(key: &str, check: &Check, signals: &SignalTable) -> Result<Option<Series>, Problem> {
    let signal = check.signal.and_then(|name| signals.find(name));
    let (Some(path), Some(signal)) = (&check.baseline, signal) else { return Ok(None) };
    let problem = |what: String| {
        Problem::new(format!("{key}.baseline"), what, "a baseline is a good run's folder or its CSV export")
    };
    let log = Log::open(path, &[signal], &[], &|_| {}).map_err(|error| problem(error.to_string()))?;
    for warning in &log.warnings {
        tracing::warn!("baseline {}: {warning}", log.name);
    }
    log.series(signal).map(Some).ok_or_else(|| problem(format!("{} has no {signal}", log.name)))
}
