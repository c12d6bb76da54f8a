//! A run's outcome, as text and as an exit code.

use super::Exit;
use crate::controller::safety::advice;
use crate::recording::REPORT_FILE;
use crate::session::Run;
use crate::session::verdict::Summary;
use crate::signals::Outcome;

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Passed,
            Outcome::Fail => Self::Failed,
            Outcome::Fault => Self::Fault,
            Outcome::Aborted => Self::Interrupted,
        }
    }
}

/// The verdict, a table of the checks, what to do about any fault, and where the report is.
pub fn describe(run: &Run) -> String {
    let summary = &run.summary;
    let mut lines = vec![summary.to_string()];
    if summary.elapsed_s.is_some() {
        lines.extend(check_table(summary));
        lines.extend(
            summary.metrics.iter().map(|metric| format!("  metric {}: {}", metric.name, metric.message)),
        );
    }
    for fault in summary.faults.iter().filter(|fault| !fault.expected) {
        lines.push(format!("  fault {fault}: {}", advice(fault.name)));
    }
    lines.extend(summary.emulation_error_m.map(|error_m| {
        format!("Emulation error: at most {:.1} mm from the ideal orbital motion", error_m * 1e3)
    }));
    lines.extend(summary.warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines.extend(summary.adjustments.iter().map(|adjustment| format!("Adjusted: {adjustment}")));
    let timing = &summary.timing;
    if timing.lateness_us.max > 0.0 {
        lines.push(format!(
            "Timing: {} cycles, {} missed; 99% woke within {:.0} µs and computed within {:.0} µs",
            timing.cycles, timing.missed, timing.lateness_us.p99, timing.compute_us.p99
        ));
    }
    if summary.dropped_records > 0 {
        lines.push(format!("The disk was too slow: {} records were dropped", summary.dropped_records));
    }
    if run.saved.is_ok() {
        lines.push(format!("Report: {}", run.dir.join(REPORT_FILE).display()));
    }
    lines.join("\n")
}

fn check_table(summary: &Summary) -> impl Iterator<Item = String> {
    let width = summary.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    summary
        .checks
        .iter()
        .map(move |check| format!("  {}  {:width$}  {}", check.mark(), check.name, check.message))
}
