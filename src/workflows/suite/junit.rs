//! A suite's results as JUnit XML.

use std::env;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::case::{CaseOutcome, CaseResult};
use super::matrix::{RequirementVerdict, TracedRequirement};
use super::results::SuiteResults;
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
    suite.add_test_cases(results.cases.iter().map(|case| test_case(case, dir)));
    let mut report = Report::new("tiptilt");
    report.set_time(wall).add_test_suite(suite);
    if !results.requirements.is_empty() {
        let mut matrix = TestSuite::new(format!("requirements on the {}", results.plant));
        matrix.add_test_cases(results.requirements.iter().map(|one| requirement_case(one, results)));
        report.add_test_suite(matrix);
    }
    // Writing to memory cannot fail. XML cannot represent these two characters at all.
    report.to_string().unwrap_or_default().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// One scenario as a JUnit test case. A failed check is a failure; a fault and an interruption are errors of
/// different types.
fn test_case(case: &CaseResult, dir: &Path) -> TestCase {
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
    lines.extend(checks.map(|check| format!("{}  {check}", check.mark())));
    let report = case.folder.iter().map(|folder| dir.join(folder).join(REPORT_FILE));
    lines.extend(report.map(|path| format!("[[ATTACHMENT|{}]]", attachment_path(path).display())));

    let mut test = TestCase::new(case.title.as_str(), status);
    test.set_classname(format!("tiptilt.{}", case.plant))
        .set_time(Duration::from_secs_f64(case.wall_s))
        .set_system_out(lines.join("\n"));
    test.add_properties(case.requirements.iter().map(|id| ("requirement", id.as_str())));
    test.extra.insert("file".into(), case.file.as_str().into());
    test
}

/// The path of an attachment: relative to `CI_PROJECT_DIR` on GitLab, and otherwise absolute, as Jenkins
/// needs.
fn attachment_path(path: PathBuf) -> PathBuf {
    let path = path.canonicalize().or_else(|_| path::absolute(&path)).unwrap_or(path);
    let project = env::var_os("CI_PROJECT_DIR").and_then(|project| Path::new(&project).canonicalize().ok());
    project.and_then(|project| Some(path.strip_prefix(project).ok()?.to_owned())).unwrap_or(path)
}

fn requirement_case(requirement: &TracedRequirement, results: &SuiteResults) -> TestCase {
    let mut status = match requirement.verdict {
        RequirementVerdict::Pass => TestCaseStatus::success(),
        RequirementVerdict::NotJudged => TestCaseStatus::non_success(NonSuccessKind::Error),
        verdict if verdict == RequirementVerdict::Fail || requirement.is_missed() => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        _ => TestCaseStatus::skipped(),
    };
    status.set_type(requirement.verdict.to_string()).set_message(requirement.to_string());
    let checks = requirement.scenarios.iter().flat_map(|evidence| evidence.checks.iter().cloned());
    let lines: Vec<_> =
        requirement.text.clone().into_iter().chain([requirement.to_string()]).chain(checks).collect();
    let mut test = TestCase::new(requirement.id.as_str(), status);
    test.set_classname(format!("tiptilt.{}.requirements", results.plant)).set_system_out(lines.join("\n"));
    test
}
