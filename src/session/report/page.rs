//! A run's `report.html`.

use maud::{Markup, Render, html};

use super::events;
use super::plots::Plots;
use super::trace::Trace;
use crate::controller::safety::advice;
use crate::recording::{Condition, Header};
use crate::report::number::{figure, quantity};
use crate::report::{
    LineStyle, Page, TableView, aside, check_badge, facts, folded, orbit_factor, section, table,
};
use crate::session::verdict::{CheckResult, MetricResult, RaisedFault, Reason, Summary};
use crate::settings::ScaleFactors;
use crate::signals::{Percentiles, Timing};

pub fn report(header: &Header, summary: &Summary, trace: &Trace, condition: &Condition) -> String {
    let settings = &header.settings;
    let orbit = settings.bench.scale.factors();
    let plots = Plots { settings, signals: &header.signals, summary, trace };
    let mut paths = vec![("floater", LineStyle::First, &trace.path)];
    paths
        .extend(summary.emulation_error_m.map(|_| ("ideal orbital motion", LineStyle::Second, &trace.ideal)));
    let view = TableView {
        bench: Some(&settings.bench),
        paths,
        target: Some(&trace.target),
        payloads: Some(&trace.payloads.view),
    };
    let merged = toml::to_string(settings).unwrap_or_else(|error| error.to_string());
    // A truncated recording is already the verdict's message, unless there is a more serious reason.
    let said = usize::from(summary.reason == Some(Reason::RecordingCut));
    let page = Page {
        kind: "run report",
        title: &summary.scenario,
        outcome: summary.outcome,
        subject: &format!("on the {}", summary.plant),
        message: summary.message.as_deref().or(settings.scenario.description.as_deref()).unwrap_or(""),
    };
    page.render(html! {
        (identity(header, summary, orbit))
        @for warning in condition.warnings().iter().skip(said).chain(&summary.warnings).chain(&summary.adjustments) {
            p.warning { (warning) }
        }
        (section("Faults", fault_table(&summary.faults)))
        (section("Checks", html! { (check_table(&summary.checks, orbit, &plots)) (plots.of_checks()) }))
        (section("Metrics", metric_table(&summary.metrics)))
        (section("Notes", events::notes(trace)))
        (section("Path and events", aside(view.render(), events::list(trace))))
        (section("Signals", plots.of_signals()))
        (section("Timing", timing(&summary.timing, settings.bench.timing.rate_hz)))
        (section("Settings", folded("Every layer, merged", html! { pre { (merged) } })))
    })
}

fn identity(header: &Header, summary: &Summary, orbit: Option<ScaleFactors>) -> Markup {
    let scale = orbit.map(|scale| {
        let [length, time, mass] = [scale.length, scale.time, scale.mass].map(figure);
        ("Orbit ÷ bench", format!("length {length}, time {time}, mass {mass}"))
    });
    let length = summary.elapsed_s.map_or("never started".to_owned(), |elapsed_s| quantity(elapsed_s, "s"));
    let always = [
        ("Plant", summary.plant.to_string()),
        ("Started", header.started_at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()),
        ("Length", length),
        ("Seed", summary.seed.to_string()),
        ("Settings", summary.settings_hash.clone()),
        ("Version", summary.version.clone()),
    ];
    let tare = summary.tare_n.map(|tare_n| ("Tare", quantity(tare_n, "N")));
    let error = summary
        .emulation_error_m
        .map(|error_m| ("Emulation error", format!("at most {}", quantity(error_m, "m"))));
    let labels = summary.labels.iter().map(|(key, value)| (key.as_str(), value.clone()));
    facts(always.into_iter().chain(error).chain(tare).chain(scale).chain(labels))
}

fn fault_table(faults: &[RaisedFault]) -> Markup {
    let rows = html! {
        @for fault in faults {
            tr {
                td {
                    span.whole {
                        strong.fault[!fault.expected] { (fault) }
                        @if fault.expected { span.soft { ", as expected" } }
                    }
                }
                td.number { @if let Some(value) = fault.value { (figure(value)) } }
                td {
                    // Text between backticks is a command or a key.
                    @for (index, part) in advice(fault.name).split('`').enumerate() {
                        @if index % 2 == 1 { code { (part) } } @else { (part) }
                    }
                }
            }
        }
    };
    table(html! { th { "Fault" } th.number { "Value" } th { "What it means, and what to do" } }, rows)
}

fn check_table(checks: &[CheckResult], orbit: Option<ScaleFactors>, plots: &Plots) -> Markup {
    let headings = html! {
        th {} th { "Check" } th { "Result" } th.number { "Window" }
        @if orbit.is_some() { th.number { "In orbit" } }
    };
    let rows = html! {
        @for (index, check) in checks.iter().enumerate() {
            tr {
                td { (check_badge(check.judged, check.passed)) }
                td { strong { (check.name) } @if !check.requirements.is_empty() { div.soft { (check.requirements.join(", ")) } } }
                td { (check.message) }
                td.number {
                    @match check.to_s {
                        Some(to_s) => { (figure(check.from_s)) " to " (figure(to_s)) " s" }
                        None => { "from " (figure(check.from_s)) " s" }
                    }
                }
                @if let Some(orbit) = orbit {
                    td.number {
                        @if let Some((value, factor)) = check.value.zip(orbit_factor(orbit, &check.unit)) {
                            (quantity((value - plots.orbit_zero_of_check(index)) * factor, &check.unit))
                        }
                    }
                }
            }
        }
    };
    table(headings, rows)
}

fn metric_table(metrics: &[MetricResult]) -> Markup {
    let rows =
        html! { @for metric in metrics { tr { td { strong { (metric.name) } } td { (metric.message) } } } };
    table(html! { th { "Metric" } th { "Value" } }, rows)
}

fn timing(timing: &Timing, rate_hz: f64) -> Markup {
    let measured = [("Lateness of a cycle's start", timing.lateness_us), ("Compute time", timing.compute_us)];
    let headings = html! { th {} @for name in ["Median", "99%", "99.9%", "Worst"] { th.number { (name) } } };
    let rows = html! {
        @for (name, Percentiles { p50, p99, p999, max }) in measured {
            @if max > 0.0 {
                tr { td { (name) } @for us in [p50, p99, p999, max] { td.number { (quantity(us, "µs")) } } }
            }
        }
    };
    html! {
        p { (timing.cycles) " cycles at " (figure(rate_hz)) " Hz, " (timing.missed) " missed." }
        div.pair { (table(headings, rows)) }
    }
}
