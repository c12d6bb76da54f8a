//! A run's signals against time, with their references, checks and faults.

use maud::{Markup, Render, html};

use super::trace::{ListedEvent, Trace};
use crate::report::number::quantity;
use crate::report::{Chart, LineStyle, check_badge};
use crate::session::verdict::{CheckResult, Summary};
use crate::settings::{Aim, Check, Settings, Stat};
use crate::signals::{Event, IDEAL_POSITION, Signal, SignalName, SignalTable, State};

/// The most plots of checks. More would bury the table above them.
const MAX_CHECK_PLOTS: usize = 16;
const MAX_FAULT_MARKS: usize = 8;

/// The groups of signals that share a plot, each in drawing order.
const FAMILIES: &[(&str, &[(Signal, LineStyle)])] = &[
    ("Position error", &[(Signal::PositionError, LineStyle::First)]),
    (
        "Tension",
        &[
            (Signal::Tension, LineStyle::Faint),
            (Signal::TrueTension, LineStyle::Third),
            (Signal::TensionFiltered, LineStyle::First),
            (Signal::TargetTension, LineStyle::SecondDashed),
        ],
    ),
    (
        "Tilt",
        &[
            (Signal::PitchCommand, LineStyle::FirstDashed),
            (Signal::RollCommand, LineStyle::SecondDashed),
            (Signal::Pitch, LineStyle::First),
            (Signal::Roll, LineStyle::Second),
        ],
    ),
    ("Velocity", &[(Signal::VelocityX, LineStyle::First), (Signal::VelocityY, LineStyle::Second)]),
    ("Tether length", &[(Signal::Length, LineStyle::First)]),
];

/// Draws the charts of a run's report.
pub struct Plots<'a> {
    pub settings: &'a Settings,
    pub signals: &'a SignalTable,
    pub summary: &'a Summary,
    pub trace: &'a Trace,
}

impl Plots<'_> {
    pub fn of_signals(&self) -> Markup {
        let span_s = self.trace.span_s();
        let plot = |title: &str, members: &[(Signal, LineStyle)]| {
            let mut chart = self.chart(title, members[0].0, span_s);
            for (signal, style) in members {
                chart.line(signal.name(), *style, self.trace.curve(*signal, span_s));
            }
            for (check, result) in self
                .checks()
                .filter(|(check, _)| members.iter().any(|(signal, _)| check.signal == Some((*signal).into())))
            {
                self.draw_check(&mut chart, check, result, !result.passed);
            }
            chart
        };
        html! {
            @for (title, members) in self.positions() { (plot(title, &members)) }
            @for (title, members) in FAMILIES { @if self.is_of_interest(members[0].0) { (plot(title, members)) } }
            @for signal in self.signals.added().filter(|signal| !IDEAL_POSITION.contains(&(*signal).into())) {
                @if self.is_of_interest(signal) { (plot(signal.name(), &[(signal, LineStyle::First)])) }
            }
        }
    }

    /// The position plots. x and y share one, unless there is an ideal motion to show or the orbit's origin
    /// is off centre.
    fn positions(&self) -> Vec<(&'static str, Vec<(Signal, LineStyle)>)> {
        let axes = [
            ("Position, x", Signal::TargetX, LineStyle::FirstDashed, Signal::X, LineStyle::First),
            ("Position, y", Signal::TargetY, LineStyle::SecondDashed, Signal::Y, LineStyle::Second),
        ];
        let [x, y] = [0, 1].map(|axis| {
            let (title, target, dashed, measured, solid) = axes[axis];
            let ideal =
                self.signals.find(IDEAL_POSITION[axis]).filter(|_| self.summary.emulation_error_m.is_some());
            let ideal = ideal.map(|ideal| (ideal, LineStyle::Third));
            (
                title,
                [(target, dashed)].into_iter().chain(ideal).chain([(measured, solid)]).collect::<Vec<_>>(),
            )
        });
        let is_shifted = self.settings.bench.scale.factors().is_some() && self.origin_m() != [0.0; 2];
        if is_shifted || self.summary.emulation_error_m.is_some() {
            vec![x, y]
        } else {
            vec![("Position", [x.1, y.1].concat())]
        }
    }

    fn origin_m(&self) -> [f64; 2] {
        self.settings.scenario.steps.iter().rev().find_map(|step| step.origin_m).unwrap_or_default()
    }

    /// The bench value of a signal that corresponds to zero in orbit units.
    fn orbit_zero(&self, name: SignalName) -> f64 {
        let positions =
            [[Signal::X, Signal::TargetX, Signal::TrueX], [Signal::Y, Signal::TargetY, Signal::TrueY]];
        let is_along = |axis: &usize| {
            name == IDEAL_POSITION[*axis] || positions[*axis].map(SignalName::from).contains(&name)
        };
        (0..2).find(is_along).map_or(0.0, |axis| self.origin_m()[axis])
    }

    /// Like [`Self::orbit_zero`], for a check's value. That value is a position only if it is neither a
    /// spread nor a difference.
    pub fn orbit_zero_of_check(&self, index: usize) -> f64 {
        let is_position = |check: &&Check| {
            check.baseline.is_none()
                && matches!(check.stat, None | Some(Stat::Mean | Stat::Min | Stat::Max | Stat::Final))
        };
        let name =
            self.settings.scenario.checks.get(index).filter(is_position).and_then(|check| check.signal);
        name.map_or(0.0, |name| self.orbit_zero(name))
    }

    /// A plot of each check's window, since a 5 mm bound is invisible on the plot of a 200 mm move.
    pub fn of_checks(&self) -> Markup {
        let mut checks: Vec<_> = self.checks().filter(|(_, result)| result.t_s.is_some()).collect();
        checks.sort_by_key(|(_, result)| result.passed);
        let plot = |(check, result): (&Check, &CheckResult)| {
            let signal = self.signals.find(check.signal?)?;
            let span_s = self.window_s(result);
            let title = html! { (check_badge(result.judged, result.passed)) (result.name) };
            let mut chart = self.chart(title, signal, span_s).half_width();
            chart.line("", LineStyle::First, self.trace.curve(signal, span_s));
            self.draw_check(&mut chart, check, result, true);
            Some(chart)
        };
        let plots: Vec<_> = checks.into_iter().filter_map(plot).take(MAX_CHECK_PLOTS).collect();
        html! { @if !plots.is_empty() { div.pair { @for plot in plots { (plot) } } } }
    }

    fn checks(&self) -> impl Iterator<Item = (&Check, &CheckResult)> {
        self.settings.scenario.checks.iter().zip(&self.summary.checks)
    }

    fn window_s(&self, result: &CheckResult) -> [f64; 2] {
        [result.from_s, result.to_s.unwrap_or(f64::INFINITY).min(self.trace.span_s()[1])]
    }

    /// Whether a signal is worth a plot. A constant length or added signal is not, nor is the tension without
    /// a tether.
    fn is_of_interest(&self, signal: Signal) -> bool {
        match signal {
            Signal::Tension => self.settings.bench.tether.attached,
            _ if signal == Signal::Length || !Signal::BUILT_IN.contains(&signal) => self.trace.varies(signal),
            _ => true,
        }
    }

    fn chart(&self, title: impl Render, signal: Signal, span_s: [f64; 2]) -> Chart {
        let mut chart = Chart::new(title, ["s", signal.unit()], span_s)
            .in_orbit(self.settings.bench.scale.factors())
            .with_orbit_zero(self.orbit_zero(signal.into()));
        let mut stopping_s = None;
        for (clock_s, event) in &self.trace.events {
            if let ListedEvent::Event(Event::StateChanged { to, .. }) = event {
                let t_s = self.trace.run_clock.time_s(*clock_s);
                if let Some(from_s) =
                    std::mem::replace(&mut stopping_s, (*to == State::Stopping).then_some(t_s))
                {
                    chart.shade([from_s, t_s], "safe stop");
                }
            }
        }
        for fault in self.summary.faults.iter().take(MAX_FAULT_MARKS) {
            if let Some(t_s) = fault.t_s {
                chart.mark(
                    t_s,
                    None,
                    if fault.expected { LineStyle::Third } else { LineStyle::Bad },
                    fault.name.into(),
                );
            }
        }
        chart
    }

    fn draw_check(&self, chart: &mut Chart, check: &Check, result: &CheckResult, with_mark: bool) {
        let window_s = self.window_s(result);
        let responds = check.stat.is_some_and(Stat::is_of_a_response);
        // Only in this case do the bounds and the value apply to the plotted signal itself.
        let direct = !responds && check.baseline.is_none();
        if direct {
            let label = check.stat.map_or("limit".to_owned(), |stat| format!("limit ({stat})"));
            let [from_s, to_s] = window_s;
            let from_s = if check.stat == Some(Stat::Final) { to_s - (to_s - from_s) / 20.0 } else { from_s };
            check.min.iter().chain(&check.max).for_each(|bound| chart.limit(&label, [from_s, to_s], *bound));
        } else if let Some(target) = self.final_target(check, window_s).filter(|_| responds) {
            match check.band {
                Some(band) => {
                    [-band, band].into_iter().for_each(|side| chart.limit("band", window_s, target + side))
                }
                None => chart.limit("target", window_s, target),
            }
        }
        if let Some(t_s) = result.t_s.filter(|_| with_mark && result.judged) {
            let label = result.value.map_or("failed".to_owned(), |value| quantity(value, &result.unit));
            chart.mark(
                t_s,
                result.value.filter(|_| direct),
                if result.passed { LineStyle::Good } else { LineStyle::Bad },
                &label,
            );
        }
    }

    fn final_target(&self, check: &Check, window_s: [f64; 2]) -> Option<f64> {
        match check.aim()? {
            Aim::Value(value) => Some(value),
            Aim::Reference(signal) => self.trace.curve(signal, window_s).ys().last(),
        }
    }
}
