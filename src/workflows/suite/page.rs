//! A suite's `index.html`.

use maud::{Markup, html};

use super::results::{CaseOutcome, CaseResult, SuiteResults};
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
        message: &results.counts.to_string(),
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
        @for (title, statuses) in SECTIONS {
            @let cases = results.cases.iter().filter(|case| statuses.contains(&case.status));
            (section(title, table(headings.clone(), html! { @for case in cases { (row(case)) } })))
        }
    })
}

fn row(case: &CaseResult) -> Markup {
    html! {
        tr {
            td { (badge(case.status)) }
            td {
                @match &case.folder {
                    Some(folder) => { a href={ "./" (folder) "/" (REPORT_FILE) } { strong { (case.name) } } }
                    None => { strong { (case.name) } }
                }
            }
            td {
                @match &case.message {
                    Some(message) => { (message) }
                    None => { span.soft { (case.description.as_deref().unwrap_or("")) } }
                }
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
