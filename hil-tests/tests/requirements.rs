//! `tiptilt test --requirements`, and how a suite names its scenarios.

use hil_tests::{Lab, Process};
use serde_json::{Value, json};

fn scenario(more: &str, requirement: &str) -> String {
    format!("duration_s = 3\n{more}\n[[check]]\nsignal = 'x_m'\nmax = 1\nrequirement = {requirement}")
}

fn verdicts(results: &Value) -> Value {
    let requirements = results["requirements"].as_array().unwrap();
    requirements.iter().map(|one| (one["id"].as_str().unwrap(), one["verdict"].clone())).collect()
}

#[test]
fn a_requirement_that_no_check_of_a_run_covers_fails_the_suite() {
    let lab = Lab::new();
    lab.write("suite/holds.toml", scenario("", "['R-1', 'R-9']"));
    lab.write("suite/elsewhere.toml", scenario("plants = ['hardware']", "'R-2'"));
    lab.write("suite/unchecked.toml", "duration_s = 1\ntags = ['R-3']");
    lab.write("all.csv", "id,text\nR-1,Holds\nR-2,On the bench\nR-3,<b>Never</b> checked\n");
    lab.write("met.csv", "id,text\nR-1,Holds\n");
    lab.run(["test", "suite"]).expect_code(0);
    lab.run(["test", "suite", "--requirements", "met.csv"])
        .expect_code(0)
        .expect_log(&["not on the list: R-2, R-9"]);

    let results = lab
        .run(["test", "suite", "--requirements", "all.csv", "--out", "out", "--json"])
        .expect_code(1)
        .json();
    assert_eq!(
        verdicts(&results),
        json!({"R-1": "pass", "R-2": "not_covered", "R-3": "not_covered", "R-9": "pass"})
    );
    let evidence = &results["requirements"][0]["scenarios"][0];
    assert_eq!([&evidence["scenario"], &evidence["plant"], &evidence["verdict"]], ["holds", "twin", "pass"]);
    assert!(lab.read("out/index.html").contains("&lt;b&gt;Never"));
    assert_eq!(lab.read("out/junit.xml").matches("type=\"not_covered\"").count(), 2);
}

#[test]
fn a_run_that_faulted_verifies_nothing() {
    let lab = Lab::new();
    lab.write("suite/holds.toml", scenario("", "'R-1'"));
    lab.write(
        "suite/blind.toml",
        scenario("fault = [{ at_s = 1, kind = 'silence', device = 'camera' }]", "'R-1'"),
    );
    let results = lab.run(["test", "suite", "--json"]).expect_code(3).json();
    assert_eq!(verdicts(&results), json!({"R-1": "not_judged"}));
}

#[test]
fn scenarios_of_one_name_are_told_apart_and_attachments_suit_the_server() {
    let lab = Lab::new();
    for file in ["suite/a/位置試験.toml", "suite/b/位置試験.toml"] {
        lab.write(file, "duration_s = 0.1");
    }
    let root = lab.path("").canonicalize().unwrap();
    for (out, project, prefix) in
        [("jenkins", None, format!("{}/", root.display())), ("gitlab", Some(&root), String::new())]
    {
        let mut command = lab.command(["test", "suite", "--out", out]);
        command.env_remove("CI_PROJECT_DIR").envs(project.map(|project| ("CI_PROJECT_DIR", project)));
        let text = Process::start(command).wait().expect_code(0).stdout;
        for shown in [text, lab.read(format!("{out}/index.html"))] {
            assert!(shown.contains("位置試験 (suite/b/位置試験.toml)"), "{shown}");
        }
        let attachment = format!("[[ATTACHMENT|{prefix}{out}/1-位置試験/report.html]]");
        assert!(lab.read(format!("{out}/junit.xml")).contains(&attachment));
    }
}
