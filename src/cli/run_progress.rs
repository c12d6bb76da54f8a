//! Shows a run's progress: a progress bar on a terminal, and log lines in any case.

use indicatif::ProgressBar;

use super::progress;
use crate::controller::safety::rule;
use crate::session::Plan;
use crate::session::runtime::{CycleTiming, Sink};
use crate::signals::{Entry, Event, Signal, State, Tick};

const REDRAW_INTERVAL_S: f64 = 0.1;

pub struct RunProgress {
    bar: ProgressBar,
    duration_s: f64,
    /// Whether to log events. A run in lockstep ends too quickly for that to be useful.
    logs_events: bool,
    has_started: bool,
    next_redraw_s: f64,
}

impl RunProgress {
    pub fn new(plan: &Plan) -> Self {
        let bar = progress::bar(progress::STEPS, "{prefix} [{bar:20}] {msg}")
            .with_prefix(plan.options.plant.to_string());
        Self {
            bar,
            duration_s: plan.settings().scenario.duration_s.unwrap_or(f64::INFINITY),
            logs_events: plan.options.is_real_time(),
            has_started: false,
            next_redraw_s: 0.0,
        }
    }

    fn show(&mut self, tick: &Tick) {
        if tick.status.t_s.is_some() && !std::mem::replace(&mut self.has_started, true) {
            self.log(|| tracing::info!("time zero"));
        }
        if self.bar.is_hidden() || tick.clock_s < self.next_redraw_s {
            return;
        }
        self.next_redraw_s = tick.clock_s + REDRAW_INTERVAL_S;
        let Some(t_s) = tick.status.t_s else {
            let doing = if tick.status.state.is_live() { "preparing" } else { "waiting for the sensors" };
            return self.bar.set_message(doing);
        };
        let doing = match tick.status.state {
            State::Running => tick.status.mode.to_string(),
            state => state.to_string(),
        };
        let error =
            tick.row.get(Signal::PositionError).map(|error_m| format!(", {:.1} mm off", error_m * 1e3));
        let tension = tick.row.get(Signal::TensionFiltered).map(|tension_n| format!(", {tension_n:.3} N"));
        self.bar.set_position((t_s / self.duration_s * progress::STEPS as f64) as u64);
        self.bar.set_message(format!(
            "{t_s:.1} s, {doing}{}{}",
            error.unwrap_or_default(),
            tension.unwrap_or_default()
        ));
    }

    fn log(&self, line: impl FnOnce()) {
        if self.logs_events {
            self.bar.suspend(line);
        }
    }
}

impl Sink for RunProgress {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        match entry {
            Entry::Tick(tick) => self.show(tick),
            Entry::Event { event, .. } => match event {
                Event::StateChanged { .. } => self.log(|| tracing::info!("{event}")),
                Event::BrakeTimedOut { .. } | Event::DespinTimedOut { .. } => {
                    self.log(|| tracing::warn!("{event}"))
                }
                Event::FaultRaised { fault, .. } => {
                    self.log(|| tracing::error!("{event}. {}", rule(*fault).detection.replace('`', "")))
                }
                _ => {}
            },
            _ => {}
        }
    }
}
