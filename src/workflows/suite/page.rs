//! A suite's `index.html`.

use maud::{Markup, html};

use super::case::{CaseOutcome, CaseResult};
use super::matrix::TracedRequirement;
use super::results::SuiteResults;
use crate::recording::REPORT_FILE;
use crate::report::{Page, badge, facts, section, table};

const SECTIONS: [(&str, &[CaseOutcome]); 3] = [
    ("Not passed", &[CaseOutcome::Fault, CaseOutcome::Aborted, CaseOutcome::Fail]),
    ("Passed", &[CaseOutcome::Pass]),
    ("Skipped", &[CaseOutcome::Skipped]),
];

pub fn index(results: &SuiteResults) -> String {
    let page = Page {
        kind: "suite report",
        title: "Acceptance suite",
        outcome: results.outcome,
        subject: &format!("on the {}", results.plant),
        message: &results.message(),
    };
    let headings = html! {
        th {} th { "Scenario" } th { "Result" } th { "Tags" } th.number { "Checks" } th.number { "Took" }
    };
    page.render(html! {
        (facts([
            ("Plant", results.plant.to_string()),
            ("Started", results.started_at.chars().take(19).collect::<String>().replace('T', " ") + " UTC"),
            ("Took", format!("{:.1} s", results.wall_s)),
            ("Seed", results.seed.to_string()),
            ("Version", results.version.to_owned()),
        ]))
        @if !results.not_covered.is_empty() { p.warning { "Not covered: " (results.not_covered.join(", ")) } }
        @if let Some(warning) = results.warning() { p.warning { (warning) } }
        (section("Requirements", matrix(&results.requirements)))
        @for (title, statuses) in SECTIONS {
            @let cases = results.cases.iter().filter(|case| statuses.contains(&case.status));
            (section(title, table(headings.clone(), html! { @for case in cases { (row(case)) } })))
        }
    })
}

fn matrix(requirements: &[TracedRequirement]) -> Markup {
    let rows = html! {
        @for requirement in requirements {
            @let count = requirement.scenarios.len().max(1);
            @for index in 0..count {
                tr {
                    @if index == 0 {
                        td rowspan=(count) { (badge(requirement.verdict)) }
                        td rowspan=(count) { strong { (requirement.id) } div.soft { (requirement.text.as_deref().unwrap_or("")) } }
                    }
                    @if let Some(evidence) = requirement.scenarios.get(index) {
                        td {
                            (link(&evidence.scenario, evidence.folder.as_deref()))
                            @for check in &evidence.checks { div.soft { (check) } }
                        }
                        td.whole { (evidence.plant) }
                        td { (badge(evidence.verdict)) }
                    } @else {
                        td.soft colspan="3" { "No check names it." }
                    }
                }
            }
        }
    };
    table(
        html! { th {} th { "Requirement" } th { "Scenario and checks" } th { "Plant" } th { "Verdict" } },
        rows,
    )
}

/// A scenario's title, linked to its report if it ran.
fn link(title: &str, folder: Option<&str>) -> Markup {
    html! {
        @match folder {
            Some(folder) => { a href={ "./" (folder) "/" (REPORT_FILE) } { strong { (title) } } }
            None => { strong { (title) } }
        }
    }
}

fn row(case: &CaseResult) -> Markup {
    html! {
        tr {
            td { (badge(case.status)) }
            td { (link(&case.title, case.folder.as_deref())) }
            td {
                @match &case.message {
                    Some(message) => { (message) }
                    None => { span.soft { (case.description.as_deref().unwrap_or("")) } }
                }
                @for warning in case.summary.iter().flat_map(|summary| &summary.warnings) { div.aborted { (warning) } }
            }
            td { span.soft { (case.tags.join(", ")) } }
            @if let Some(summary) = &case.summary {
                @let passed = summary.checks.iter().filter(|check| check.passed).count();
                td.number { (passed) " of " (summary.checks.len()) }
                td.number { (format!("{:.1} s", case.wall_s)) }
            } @else {
                td {} td {}
            }
        }
    }
}
