//! A suite's `index.html`.

use super::{CaseResult, Results, Status};
use crate::recording::REPORT_FILE;
use crate::report::{Html, Page, element, facts, link, table};

pub fn index(results: &Results) -> String {
    let subject = format!("on the {}", results.plant);
    let mut page =
        Page::new("suite report", "Acceptance suite", results.outcome, &subject, &results.counts.to_string());
    page.add(facts([
        ("Plant", results.plant.to_string()),
        ("Started", results.started_at.chars().take(19).collect::<String>().replace('T', " ") + " UTC"),
        ("Took", format!("{:.1} s", results.wall_s)),
        ("Seed", results.seed.to_string()),
        ("Version", results.version.to_owned()),
    ]));
    let sections: [(_, &[_]); 3] = [
        ("Not passed", &[Status::Fault, Status::Aborted, Status::Fail]),
        ("Passed", &[Status::Pass]),
        ("Skipped", &[Status::Skipped]),
    ];
    for (title, statuses) in sections {
        let cases = results.cases.iter().filter(|case| statuses.contains(&case.status));
        page.section(title, table(&["", "Scenario", "Result", "Tags", "#Checks", "#Took"], cases.map(row)));
    }
    page.finish()
}

fn row(case: &CaseResult) -> Vec<Html> {
    let name = element("strong", case.name.as_str());
    let checks = case.summary.as_ref().map(|summary| {
        format!("{} of {}", summary.checks.iter().filter(|check| check.passed).count(), summary.checks.len())
    });
    vec![
        element(&format!("span.badge.{}", case.status), case.status.to_string()),
        match &case.folder {
            Some(folder) => link(&format!("{folder}/{REPORT_FILE}"), name),
            None => name,
        },
        match &case.message {
            Some(message) => message.as_str().into(),
            None => element("span.soft", case.description.as_deref().unwrap_or("")),
        },
        element("span.soft", case.tags.join(", ")),
        checks.unwrap_or_default().into(),
        case.summary.as_ref().map(|_| format!("{:.1} s", case.wall_s)).unwrap_or_default().into(),
    ]
}
