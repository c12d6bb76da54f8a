//! A suite's results as JUnit XML.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{CaseOutcome, CaseResult, SuiteResults};
use crate::recording::REPORT_FILE;

pub fn render(results: &SuiteResults, dir: &Path) -> String {
    let wall = Duration::from_secs_f64(results.wall_s);
    let mut suite = TestSuite::new(format!("tiptilt on the {}", results.plant));
    suite.set_time(wall).add_properties([
        ("plant", results.plant.to_string().as_str()),
        ("seed", &results.seed.to_string()),
        ("version", results.version),
    ]);
    suite.extra.insert("timestamp".into(), results.started_at.as_str().into());
    for case in &results.cases {
        // Readers keep only one of the cases that share a name.
        let is_shared = results.cases.iter().filter(|other| other.name == case.name).count() > 1;
        let name = if is_shared { format!("{} ({})", case.name, case.file) } else { case.name.clone() };
        suite.add_test_case(test_case(&name, case, dir));
    }
    let mut report = Report::new("tiptilt");
    report.set_time(wall).add_test_suite(suite);
    // Writing to memory cannot fail. XML has no way at all to write these two characters.
    report.to_string().unwrap_or_default().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A failed check is a failure. A fault and an interruption are errors, told apart by their type.
fn test_case(name: &str, case: &CaseResult, dir: &Path) -> TestCase {
    let mut status = match case.status {
        CaseOutcome::Pass => TestCaseStatus::success(),
        CaseOutcome::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CaseOutcome::Fault | CaseOutcome::Aborted => TestCaseStatus::non_success(NonSuccessKind::Error),
        CaseOutcome::Skipped => TestCaseStatus::skipped(),
    };
    status.set_type(case.status.to_string()).set_description(case.to_string());
    status.set_message(format!("on the {}: {}", case.plant, case.message.as_deref().unwrap_or("")));

    let checks = case.summary.iter().flat_map(|summary| &summary.checks);
    let mut lines = vec![case.to_string()];
    lines.extend(checks.map(|check| format!("{}  {check}", if check.passed { "pass" } else { "FAIL" })));
    // Jenkins and GitLab both attach a file that is named this way.
    let report = case.folder.iter().map(|folder| dir.join(folder).join(REPORT_FILE));
    lines.extend(report.map(|path| format!("[[ATTACHMENT|{}]]", path.display())));

    let mut test = TestCase::new(name, status);
    test.set_classname(format!("tiptilt.{}", case.plant))
        .set_time(Duration::from_secs_f64(case.wall_s))
        .set_system_out(lines.join("\n"));
    test.extra.insert("file".into(), case.file.as_str().into());
    test
}
