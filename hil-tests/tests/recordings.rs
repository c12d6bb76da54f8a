//! Recordings, checks and reports, through `run`, `export` and `report`.

use std::fs;

use hil_tests::{Lab, Table};

const MOVE: &str = "duration_s = 8\ncontrol.position_pid = { kp = 2.4, ki = 0.0, kd = 1.8 }\n\
    [[step]]\nat_s = 0\nmode = 'position'\ncontroller = 'pid'\ntarget_m = [-0.1, 0.05]\n";

fn run(lab: &Lab, out: &str, more: &str, code: i32) -> serde_json::Value {
    lab.write("move.toml", format!("{MOVE}{}", more.replace("; ", "\n")));
    lab.run(["run", "move.toml", "--out", out]).expect_code(code);
    lab.summary(out)
}

#[test]
fn a_rebuilt_report_and_summary_are_those_of_the_run() {
    let lab = Lab::new();
    run(&lab, "run", "[[check]]; signal = 'x_m'; min = -0.05", 1);
    let files = ["run/report.html", "run/summary.json"];
    let before = files.map(|file| lab.read(file));
    files.iter().for_each(|file| fs::remove_file(lab.path(file)).unwrap());
    lab.run(["report", "run/run.mcap"]).expect_code(0);
    assert!(files.map(|file| lab.read(file)) == before);
}

#[test]
fn a_report_stands_alone_marks_a_failure_and_keeps_text_as_text() {
    let lab = Lab::new();
    run(
        &lab,
        "run",
        "[scale]; length = 50; time = 20; [[check]]; name = '<script>&'; signal = 'x_m'; min = -0.05",
        1,
    );
    let page = lab.read("run/report.html");
    for wanted in ["on the twin", "&lt;script&gt;&amp;", "ring bad", "below the limit of -0.05 m", "orbit m"]
    {
        assert!(page.contains(wanted), "{wanted}");
    }
    for unwanted in ["<script", "http:", "https:", "NaN"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn an_export_has_words_for_states_and_empty_cells_for_no_value() {
    let lab = Lab::new();
    run(&lab, "run", "[prepare]; position_m = [0.02, 0.0]", 0);
    let table = lab.export("run");
    assert_eq!(
        [table.texts("t_s")[0], table.texts("state")[1], table.texts("mode")[1]],
        ["0.0", "running", "position"]
    );
    assert_eq!(table.texts("target_tension_n")[1], "");
    let all = Table::parse(&lab.run(["export", "run", "--csv", "-", "--all"]).expect_code(0).stdout);
    let times_s = all.column("t_s");
    assert!(times_s[0] < -1.0 && times_s.ends_with(&table.column("t_s")));
}

#[test]
fn every_command_reads_a_cut_recording_and_says_so() {
    let lab = Lab::new();
    run(&lab, "whole", "", 0);
    let bytes = fs::read(lab.path("whole/run.mcap")).unwrap();
    lab.write("cut/run.mcap", &bytes[..bytes.len() * 2 / 3]);

    let export = lab.run(["export", "cut", "--csv", "-"]).expect_code(0).expect_log(&["was cut"]).stdout;
    let whole = lab.run(["export", "whole", "--csv", "-"]).stdout;
    assert!(whole.starts_with(&export) && export.len() > whole.len() / 2);
    let compared = lab.run(["compare", "whole", "cut"]).expect_code(1).expect_log(&["was cut"]).stdout;
    assert!(compared.contains("B was aborted after"), "{compared}");
    lab.run(["compare", "whole", "cut", "--allow-incomplete"]).expect_code(0);
    lab.run(["report", "cut"]).expect_code(0).expect_log(&["was cut"]);
    assert_eq!(lab.summary("cut")["reason"], "recording_cut");
    assert!(lab.read("cut/report.html").contains("was cut"));
}

#[test]
fn a_report_on_a_damaged_run_keeps_the_good_page() {
    let lab = Lab::new();
    run(&lab, "run", "", 0);
    let (page, mut bytes) = (lab.read("run/report.html"), fs::read(lab.path("run/run.mcap")).unwrap());
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    lab.write("run/run.mcap", bytes);
    lab.run(["report", "run"]).expect_code(0).expect_log(&["damaged", "is kept"]);
    assert_eq!((lab.read("run/report.html"), &lab.summary("run")["outcome"]), (page, &"pass".into()));
    assert!(lab.read("run/report.damaged.html").contains("damaged before byte"));
}

#[test]
fn runs_are_listed_with_their_labels_checks_and_metrics() {
    let lab = Lab::new();
    let more = "[[check]]\nsignal = 'x_m'\nmax = 1\n[[metric]]\nname = 'end'\nsignal = 'x_m'\nstat = 'final'";
    lab.write("move.toml", format!("{MOVE}{more}"));
    for (out, label) in [("runs/b", "Prüfer==1+1"), ("runs/a/deep", "Build=007")] {
        lab.run(["run", "move.toml", "--out", out, "--label", label]).expect_code(0);
    }
    lab.run(["run", "position-lqr", "--out", "runs/other"]).expect_code(0);
    let table = Table::parse(&lab.run(["runs", "--scenario", "move", "--csv", "-"]).expect_code(0).stdout);
    assert_eq!(table.texts("run"), ["runs/b", "runs/a/deep"]);
    assert_eq!([table.texts("label.Prüfer"), table.texts("label.Build")], [["'=1+1", ""], ["", "007"]]);
    assert_eq!(table.texts("passed.x_m"), ["true"; 2]);
    assert!((table.last("metric.end") + 0.1).abs() < 0.01);
    assert_eq!(table.texts("settings_hash")[0], table.texts("settings_hash")[1]);
    lab.run(["run", "move.toml", "--set", "metric[0].max=1"]).expect_code(2).expect_log(&["metric[0].max"]);
}

#[test]
fn what_is_no_recording_exits_2_and_costs_no_file() {
    let lab = Lab::new();
    run(&lab, "run", "", 0);
    lab.write("kept.csv", "kept");
    lab.write("empty/other.txt", "");
    let mut newer = fs::read(lab.path("run/run.mcap")).unwrap();
    let field = b"format\x01\0\0\x002";
    let place = newer.windows(field.len()).position(|bytes| bytes == field).unwrap();
    newer[place + field.len() - 1] = b'9';
    lab.write("newer.mcap", newer);
    for (path, cause) in [
        ("nowhere", "check the path"),
        ("empty", "no run.mcap"),
        ("move.toml", "not an MCAP"),
        ("newer.mcap", "format 9"),
    ] {
        lab.run(["export", path, "--csv", "kept.csv"]).expect_code(2).expect_log(&[path, cause]);
        lab.run(["report", path]).expect_code(2).expect_log(&[path, cause]);
    }
    assert_eq!(lab.read("kept.csv"), "kept");
    for precious in ["run/run.mcap", "run/summary.json", "move.toml"] {
        lab.run(["export", "run", "--csv", precious]).expect_code(2).expect_log(&[precious]);
        lab.run(["report", "run", "--html", precious]).expect_code(2).expect_log(&[precious]);
    }
    assert_eq!(lab.read("move.toml"), MOVE);
    assert!(lab.export("run").row_count() > 800);
}

#[test]
fn step_response_checks_agree_with_the_export() {
    let lab = Lab::new();
    let checks = [
        "stat = 'settling_time'; band = 0.005; max = 7",
        "stat = 'overshoot'; max = 50",
        "stat = 'steady_state_error'; from_s = 7; max = 0.01",
    ];
    let summary =
        run(&lab, "run", &checks.map(|keys| format!("[[check]]; signal = 'x_m'; {keys}; ")).concat(), 0);
    let table = lab.export("run");
    let errors: Vec<_> = table.column("x_m")[..=800].iter().map(|x_m| x_m + 0.1).collect();
    let settled = errors.iter().rposition(|error| error.abs() > 0.005).unwrap() + 1;
    let past_m = -errors.iter().copied().fold(0.0, f64::min);
    let expected = [
        settled as f64 / 100.0,
        100.0 * past_m / errors[0],
        (errors[700..].iter().sum::<f64>() / 101.0).abs(),
    ];
    for (check, expected) in summary["checks"].as_array().unwrap().iter().zip(expected) {
        assert!((check["value"].as_f64().unwrap() - expected).abs() < 1e-9, "{check} is not {expected}");
    }
}

#[test]
fn a_baseline_beside_the_scenario_catches_a_changed_bench() {
    let lab = Lab::new();
    run(&lab, "suite/good", "", 0);
    lab.write("suite/again.toml", format!("{MOVE}[[check]]\nsignal = 'x_m'\nbaseline = 'good'\nmax = 0.004"));
    lab.run(["run", "suite/again.toml", "--seed", "2"]).expect_code(0);
    lab.run(["run", "suite/again.toml", "--set", "twin.table.level_offset_deg=[0, 0.2]"]).expect_code(1);
    fs::remove_dir_all(lab.path("suite/good")).unwrap();
    lab.run(["run", "suite/again.toml", "--out", "never"]).expect_code(2).expect_log(&["check[0].baseline"]);
    assert!(!lab.path("never").exists());
}
