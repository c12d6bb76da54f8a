//! Follows a run as it happens, or from its file, and gives the verdict.

use super::check::SignalCheck;
use super::{CheckResult, RaisedFault, Reason, Summary};
use crate::recording::{Header, Log, RunClock, Series};
use crate::settings::{Check, Problem, Scenario, Settings};
use crate::signals::{Blocker, Entry, Event, Fault, Outcome, SignalTable, State, Tick, Timing};

/// Less than any period, and more than the rounding in a week's worth of clock.
const SLACK_S: f64 = 1e-7;
/// A bench that is reset and faults again all day must not fill the memory.
const MAX_FAULTS: usize = 1000;

/// How a run ended. A fault that ended it is `Completed`: the judge saw it.
#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Completed,
    Interrupted(String),
    DeviceUnreachable(String),
    BenchBusy(String),
    /// A fault from an earlier run is still on disk.
    Latched(String),
    NeverArmed(Blocker),
    /// `[prepare]` or a step's wait.
    TimedOut(String),
    /// The recording stops before the run did.
    Cut(String),
}

#[derive(Debug, Clone)]
enum Item {
    Signal(Box<SignalCheck>),
    Fault(Expectation),
}

#[derive(Debug, Clone)]
struct Expectation {
    name: Option<String>,
    fault: Fault,
    from_s: f64,
    to_s: f64,
    came_s: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Judge {
    items: Vec<Item>,
    duration_s: f64,
    run_clock: RunClock,
    last_s: Option<f64>,
    faults: Vec<RaisedFault>,
    dropped: u64,
    /// The last one.
    brake_time_out: Option<Event>,
}

impl Judge {
    /// Reads the checks' baselines, so call it before anything moves.
    pub fn new(settings: &Settings, signals: &SignalTable) -> Result<Self, Problem> {
        let checks = settings.scenario.checks.iter().enumerate();
        let baselines: Result<_, _> =
            checks.map(|(index, check)| read_baseline(index, check, signals)).collect();
        Ok(Self::with_baselines(&settings.scenario, signals, baselines?))
    }

    /// For a stored run, whose baselines may be gone. Their checks then fail.
    pub fn lenient(settings: &Settings, signals: &SignalTable) -> Self {
        let baselines =
            settings.scenario.checks.iter().map(|check| read_baseline(0, check, signals).ok().flatten());
        Self::with_baselines(&settings.scenario, signals, baselines.collect())
    }

    fn with_baselines(scenario: &Scenario, signals: &SignalTable, baselines: Vec<Option<Series>>) -> Self {
        let duration_s = scenario.duration_s.unwrap_or(f64::INFINITY);
        let expect =
            |name, fault, from_s, to_s| Item::Fault(Expectation { name, fault, from_s, to_s, came_s: None });
        let checks =
            scenario.checks.iter().zip(baselines).filter_map(|(check, baseline)| match check.signal {
                Some(signal) => Some(Item::Signal(Box::new(SignalCheck::new(
                    check, signal, signals, duration_s, baseline,
                )))),
                None => Some(expect(
                    check.name.clone(),
                    check.fault?,
                    check.from_s.unwrap_or(0.0),
                    check.to_s.unwrap_or(duration_s),
                )),
            });
        let injected = scenario
            .faults
            .iter()
            .filter_map(|fault| Some(expect(None, fault.expect?, fault.at_s, f64::INFINITY)));
        let items = checks.chain(injected).collect();
        Self {
            items,
            duration_s,
            run_clock: RunClock::default(),
            last_s: None,
            faults: Vec::new(),
            dropped: 0,
            brake_time_out: None,
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        match *entry {
            Entry::Tick(ref tick) => self.observe_tick(tick),
            Entry::Event { clock_s, event: Event::FaultRaised { fault, device, value }, .. } => {
                let t_s = self.run_clock.has_started().then(|| self.run_clock.time_s(clock_s));
                let expected = t_s.is_some_and(|t_s| self.meet_expectations(fault, t_s));
                let value = Some(value).filter(|value| value.is_finite());
                if self.faults.len() < MAX_FAULTS {
                    self.faults.push(RaisedFault { name: fault, t_s, device, value, expected });
                }
            }
            Entry::Event { event: event @ Event::BrakeTimedOut { .. }, .. } => {
                self.brake_time_out = Some(event)
            }
            Entry::Dropped { count, .. } => self.dropped = self.dropped.saturating_add(count),
            _ => {}
        }
    }

    fn observe_tick(&mut self, tick: &Tick) {
        let Some(t_s) = self.run_clock.observe(tick) else { return };
        self.last_s = Some(t_s);
        // The cycle at `duration_s` itself may already be the first of the closing stop.
        let closing = t_s >= self.duration_s - SLACK_S && tick.status.state != State::Running;
        for item in &mut self.items {
            if let Item::Signal(check) = item
                && (check.from_s - SLACK_S..=check.to_s + SLACK_S).contains(&t_s)
                && !(closing && check.to_s <= self.duration_s)
            {
                check.observe(t_s, &tick.row);
            }
        }
    }

    /// A fault that comes before its time is not the one that was asked for.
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

    pub fn conclude(&self, header: &Header, ending: Ending, timing: Timing) -> Summary {
        let conclude = |item: &Item| match item {
            Item::Signal(check) => check.conclude(),
            Item::Fault(expectation) => expectation.conclude(),
        };
        let checks: Vec<_> = self.items.iter().map(conclude).collect();
        let mut faults = self.faults.clone();
        // An idle cycle raises nothing, but a script wants the name.
        if let Ending::NeverArmed(Blocker::Fault { fault: name, device }) = ending
            && faults.iter().all(|fault| fault.name != name)
        {
            faults.push(RaisedFault { name, t_s: None, device, value: None, expected: false });
        }
        let (reason, message) = self.objection(ending, &checks).unzip();
        Summary {
            outcome: reason.map_or(Outcome::Pass, Reason::outcome),
            reason,
            message,
            plant: header.plant,
            scenario: header.scenario.clone(),
            seed: header.seed,
            version: header.version.clone(),
            settings_hash: header.settings_hash.clone(),
            started_at: format!("{:.3}", header.started_at),
            elapsed_s: self.last_s,
            faults,
            checks,
            timing,
            dropped_records: self.dropped,
            warnings: self.brake_time_out.iter().map(Event::to_string).collect(),
        }
    }

    /// The gravest reason not to pass the run.
    fn objection(&self, ending: Ending, checks: &[CheckResult]) -> Option<(Reason, String)> {
        let unexpected = self.faults.iter().find(|fault| !fault.expected);
        Some(match (ending, unexpected) {
            (Ending::DeviceUnreachable(message), _) => (Reason::DeviceUnreachable, message),
            (Ending::BenchBusy(message), _) => (Reason::BenchBusy, message),
            (Ending::Latched(message), _) => (Reason::SafetyFault, message),
            (Ending::NeverArmed(blocker), _) => {
                (Reason::SafetyFault, Event::ArmRefused { blocker }.to_string())
            }
            (_, Some(fault)) => (Reason::SafetyFault, fault.to_string()),
            (Ending::Interrupted(message), _) => (Reason::Interrupted, message),
            (Ending::Cut(message), _) => (Reason::RecordingCut, message),
            (Ending::TimedOut(message), _) => (Reason::TimedOut, message),
            (Ending::Completed, _) => {
                let mut failed = checks.iter().filter(|check| !check.passed);
                let first = failed.next()?;
                let message = match failed.count() {
                    0 => first.to_string(),
                    more => format!("{first} (and {more} more)"),
                };
                (Reason::CheckFailed, message)
            }
        })
    }
}

impl Expectation {
    fn conclude(&self) -> CheckResult {
        let passed = self.came_s.is_some_and(|t_s| t_s <= self.to_s + SLACK_S);
        let to_s = Some(self.to_s).filter(|to_s| to_s.is_finite());
        let window = match to_s {
            Some(to_s) => format!("from {} to {to_s} s", self.from_s),
            None => format!("from {} s on", self.from_s),
        };
        CheckResult {
            signal: None,
            passed,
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
                None => format!("never came; expected {window}"),
            },
        }
    }
}

fn read_baseline(index: usize, check: &Check, signals: &SignalTable) -> Result<Option<Series>, Problem> {
    let signal = check.signal.and_then(|name| signals.find(name));
    let (Some(path), Some(signal)) = (&check.baseline, signal) else { return Ok(None) };
    let problem = |what: String| {
        Problem::new(
            format!("check[{index}].baseline"),
            what,
            "a baseline is a good run's folder or its CSV export",
        )
    };
    let log = Log::open(path, &[signal], &[], &|_| {}).map_err(|error| problem(error.to_string()))?;
    for warning in &log.warnings {
        tracing::warn!("baseline {}: {warning}", log.name);
    }
    log.series(signal).map(Some).ok_or_else(|| problem(format!("{} has no {signal}", log.name)))
}
