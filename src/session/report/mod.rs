//! A run's `summary.json` and `report.html`.

mod events;
mod plots;
mod review;
mod trace;

use std::path::Path;

use serde::Serialize;

use super::verdict::{CheckResult, RaisedFault, Reason, Summary};
use crate::controller::safety::advice;
use crate::recording::{Condition, Header, REPORT_FILE, RecordingError, SUMMARY_FILE};
use crate::report::number::{figure, quantity};
use crate::report::{
    Html, Ink, Page, TableView, aside, element, facts, folded, orbit_factor, pass_or_fail, table,
};
use crate::settings::ScaleFactors;
use crate::signals::{Percentiles, Timing};
use plots::Plots;
pub use review::Review;
pub use trace::Trace;

/// Writes both into the run's folder.
pub fn write_results(
    dir: &Path,
    header: &Header,
    summary: &Summary,
    trace: &Trace,
) -> Result<(), RecordingError> {
    write_json(&dir.join(SUMMARY_FILE), summary)?;
    let condition = Condition { cut: None, dropped: summary.dropped_records };
    write_file(&dir.join(REPORT_FILE), &report(header, summary, trace, &condition))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), RecordingError> {
    let json = serde_json::to_string_pretty(value).map_err(|error| RecordingError::write(path, error))?;
    write_file(path, &(json + "\n"))
}

/// Whole or not at all, so that a script never reads half a verdict and a full disk keeps the old one.
pub fn write_file(path: &Path, content: &str) -> Result<(), RecordingError> {
    crate::settings::write_atomically_unsynced(path, content)
        .map_err(|error| RecordingError::write(path, error))
}

pub fn report(header: &Header, summary: &Summary, trace: &Trace, condition: &Condition) -> String {
    let settings = &header.settings;
    let orbit = settings.bench.scale.factors();
    let plots = Plots { settings, summary, trace };
    let subject = format!("on the {}", summary.plant);
    let message = summary.message.as_ref().or(settings.scenario.description.as_ref());
    let mut page = Page::new(
        "run report",
        &summary.scenario,
        summary.outcome,
        &subject,
        message.map_or("", String::as_str),
    );
    page.add(identity(header, summary, orbit));
    // A cut is already the verdict's message, unless something graver is.
    let said = usize::from(summary.reason == Some(Reason::RecordingCut));
    condition.warnings().iter().skip(said).chain(&summary.warnings).for_each(|warning| page.warn(warning));

    page.section(
        "Faults",
        table(&["Fault", "#Value", "What it means, and what to do"], summary.faults.iter().map(fault_row)),
    );
    page.section("Checks", check_table(&summary.checks, orbit) + plots.of_checks());
    let paths = vec![("floater", Ink::First, &trace.path)];
    let view = TableView { bench: Some(&settings.bench), paths, target: Some(&trace.target) }.render();
    page.section("Path and events", aside(view, events::list(trace)));
    page.section("Signals", plots.of_signals());
    page.section("Timing", timing(&summary.timing, settings.bench.timing.rate_hz));
    let text = toml::to_string(settings).unwrap_or_else(|error| error.to_string());
    page.section("Settings", folded("Every layer, merged", element("pre", text)));
    page.finish()
}

fn identity(header: &Header, summary: &Summary, orbit: Option<ScaleFactors>) -> Html {
    let scale = orbit.map(|scale| {
        let [length, time, mass] = [scale.length, scale.time, scale.mass].map(figure);
        ("Orbit ÷ bench", format!("length {length}, time {time}, mass {mass}"))
    });
    let always = [
        ("Plant", summary.plant.to_string()),
        ("Started", header.started_at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()),
        (
            "Length",
            summary.elapsed_s.map_or("never started".to_owned(), |elapsed_s| quantity(elapsed_s, "s")),
        ),
        ("Seed", summary.seed.to_string()),
        ("Settings", summary.settings_hash.clone()),
        ("Version", summary.version.clone()),
    ];
    facts(always.into_iter().chain(scale))
}

fn fault_row(fault: &RaisedFault) -> Vec<Html> {
    let name = match fault.expected {
        true => element("strong", fault.to_string()) + element("span.soft", ", as expected"),
        false => element("strong.fault", fault.to_string()),
    };
    vec![
        element("span.whole", name),
        fault.value.map(figure).unwrap_or_default().into(),
        with_code(advice(fault.name)),
    ]
}

/// What stands between backticks is a command or a key.
fn with_code(text: &str) -> Html {
    let part =
        |(index, part): (usize, &str)| if index % 2 == 1 { element("code", part) } else { part.into() };
    text.split('`').enumerate().map(part).collect()
}

fn check_table(checks: &[CheckResult], orbit: Option<ScaleFactors>) -> Html {
    let row = |check: &CheckResult| {
        let from = figure(check.from_s);
        let window =
            check.to_s.map_or(format!("from {from} s"), |to_s| format!("{from} to {} s", figure(to_s)));
        let in_orbit = || Some(quantity(check.value? * orbit_factor(orbit?, &check.unit)?, &check.unit));
        vec![
            pass_or_fail(check.passed),
            element("strong", check.name.as_str()),
            check.message.as_str().into(),
            window.into(),
            in_orbit().unwrap_or_default().into(),
        ]
    };
    let headings = ["", "Check", "Result", "#Window", "#In orbit"];
    table(&headings[..headings.len() - usize::from(orbit.is_none())], checks.iter().map(row))
}

fn timing(timing: &Timing, rate_hz: f64) -> Html {
    let counts = format!("{} cycles at {} Hz, {} missed.", timing.cycles, figure(rate_hz), timing.missed);
    let measured = [("Lateness of a cycle's start", timing.lateness_us), ("Compute time", timing.compute_us)];
    let row = |(name, Percentiles { p50, p99, p999, max }): (&str, _)| {
        [name.into()].into_iter().chain([p50, p99, p999, max].map(|us| quantity(us, "µs").into())).collect()
    };
    let rows = measured.into_iter().filter(|(_, percentiles)| percentiles.max > 0.0).map(row);
    element("p", counts) + element("div.pair", table(&["", "#Median", "#99%", "#99.9%", "#Worst"], rows))
}
