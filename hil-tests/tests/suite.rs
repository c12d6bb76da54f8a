//! `tiptilt test`, and the acceptance suite that it runs.

use hil_tests::{Lab, Signal, real_time, repository};
use serde_json::{Value, json};

/// The faults that no scenario can cause on the twin, and the file that tests each instead.
const TESTED_ELSEWHERE: [(&str, &str); 8] = [
    ("command_not_finite", "src/tests/smoothness.rs"),
    ("internal_error", "src/session/runtime/tests.rs"),
    ("controller_late", "tools/python/tests/test_protocol.py"),
    ("controller_invalid", "tools/python/tests/test_protocol.py"),
    ("controller_exited", "tools/python/tests/test_protocol.py"),
    ("pose_late", "hil-tests/tests/drives.rs"),
    ("drive_misread", "hil-tests/tests/drives.rs"),
    ("thrusters_silent", "hil-tests/tests/thrusters.rs"),
];

const REST: &str = "duration_s = 0.2\n";
const FAILING: &str = "duration_s = 0.2\ncheck = [{ signal = 'x_m', min = 0.1 }]\n";
const RUNAWAY: &str = "duration_s = 4\nstep = [{ mode = 'tilt', roll_deg = 1 }]\n";

fn shipped(folder: &str) -> String {
    repository().join(folder).display().to_string()
}

fn lab(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    files.iter().for_each(|(name, text)| drop(lab.write(format!("suite/{name}"), text)));
    lab
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn outcomes(results: &Value) -> Value {
    items(&results["cases"]).map(|case| case["outcome"].clone()).collect()
}

#[test]
fn the_suite_passes_on_the_twin_and_raises_every_fault() {
    // It takes every processor.
    let (_turn, lab) = (real_time(), Lab::new());
    let run = lab.run(["test", &shipped("hil-tests/suite"), &shipped("configs/scenarios"), "--out", "out"]);
    run.expect_code(0);
    let results: Value = serde_json::from_str(&lab.read("out/suite.json")).unwrap();
    assert_eq!(results["counts"]["skipped"], 0);

    let faults = items(&results["cases"]).flat_map(|case| items(&case["summary"]["faults"]));
    let raised: Vec<_> = faults.map(|fault| &fault["name"]).collect();
    let schema = lab.run(["schema", "scenario"]).expect_code(0).json();
    let known = items(&schema["properties"]["check"]["items"]["properties"]["fault"]["enum"]);
    let missing: Vec<_> = known.filter(|name| name.is_string() && !raised.contains(name)).collect();
    assert_eq!(json!(missing), json!(TESTED_ELSEWHERE.map(|(fault, _)| fault)));
    assert!(TESTED_ELSEWHERE.iter().all(|(_, file)| repository().join(file).is_file()));
}

#[test]
#[ignore = "a minute of real time"]
fn the_tagged_part_passes_over_the_wires() {
    let _turn = real_time();
    let arguments = ["test", &shipped("hil-tests/suite"), "--tag", "emulator", "--plant", "emulator"];
    assert!(Lab::new().run(arguments).expect_code(0).stdout.contains("PASS on the emulator"));
}

#[test]
fn outcomes_stay_distinct_and_the_gravest_sets_the_exit_code() {
    let elsewhere = "duration_s = 1\nplants = ['hardware']";
    let lab = lab(&[("a.toml", RUNAWAY), ("b.toml", FAILING), ("c/a.toml", REST), ("d.toml", elsewhere)]);
    let results = lab.run(["test", "suite", "suite/b.toml", "--out", "out", "--json"]).expect_code(3).json();
    assert_eq!(outcomes(&results), json!(["fault", "fail", "pass", "skipped"]));
    assert_eq!(lab.summary("out/3-a")["outcome"], "pass");
    assert!(lab.read("out/junit.xml").contains("name=\"a (suite/c/a.toml)\""));
    assert!(lab.read("out/index.html").contains("href=\"./2-b/report.html\""));

    let failed = lab.run(["test", "suite/b.toml", "suite/c"]).expect_code(1);
    assert!(failed.stdout.contains("FAIL    b on the twin: x_m"), "{}", failed.stdout);
    lab.run(["test", "suite/c", "--out", "out"]).expect_code(2).expect_log(&["never overwritten"]);
    lab.run(["test", "suite/d.toml"]).expect_code(2).expect_log(&["none of the scenarios runs on the twin"]);
}

#[test]
fn other_files_are_passed_over_and_an_empty_suite_is_no_pass() {
    let lab = lab(&[
        ("bench.toml", "[table]\nlag_s = 0.3"),
        ("bench.state.toml", "format = 1\nfaults = []"),
        ("drive.toml", include_str!("../../configs/drives/generic.toml")),
        ("notes.md", "# Notes"),
        (".#a.toml", "an editor's lock"),
    ]);
    let notices = ["bench.toml", "bench.state.toml", "drive.toml", "notes.md"];
    lab.run(["test", "suite"]).expect_code(2).expect_log(&notices).expect_log(&["no scenario was found"]);
    lab.write("suite/A.TOML", format!("\u{feff}{}", REST.replace('\n', "\r\n")));
    std::os::unix::fs::symlink(".", lab.path("suite/loop")).unwrap();
    assert_eq!(outcomes(&lab.run(["test", "suite", "--json"]).expect_code(0).json()), json!(["pass"]));
}

#[test]
fn every_broken_scenario_is_named_before_anything_runs() {
    let broken = [
        ("syntax.toml", "duration_s = = 1"),
        ("slips.toml", "duraton_s = 1\n[[steps]]\nmode = 'level'"),
        ("heading.toml", "[scenario]\nduration_s = 1"),
        ("endless.toml", "name = 'endless'"),
        ("far.toml", "duration_s = 1\nstep = [{ mode = 'position', target_m = [-5, 0] }]"),
        ("baseline.toml", "duration_s = 1\ncheck = [{ signal = 'x_m', baseline = 'gone.csv', max = 1 }]"),
    ];
    let lab = lab(&broken);
    lab.write("suite/a.toml", REST);
    let run = lab.run(["test", "suite", "nowhere"]).expect_code(2).expect_log(&["error: nowhere"]);
    for (name, _) in broken {
        assert!(run.stderr.contains(&format!("error: suite/{name}")), "{name}: {}", run.stderr);
    }
    assert!(!lab.path("runs").exists());
}

#[test]
fn names_and_tags_choose_scenarios() {
    let tagged = |tags| format!("{REST}tags = {tags}");
    let lab = lab(&[
        ("move-1.toml", &tagged("['smoke']")),
        ("move-2.toml", &tagged("['smoke', 'slow']")),
        ("pull.toml", REST),
    ]);
    let list = |filter: &[&str]| lab.run([&["test", "suite", "--list"], filter].concat());
    assert_eq!(list(&["--tag", "smoke", "--skip-tag", "slow"]).expect_code(0).stdout, "move-1\n");
    assert_eq!(list(&["--name", "m*2", "--name", "pull"]).expect_code(0).stdout, "move-2\npull\n");
    list(&["--tag", "smoke", "--tag", "slwo"]).expect_code(2).expect_log(&["did you mean `slow`"]);
    list(&["--tag", "smoke", "--name", "pull"]).expect_code(2);
}

#[test]
fn an_interruption_stops_safely_and_still_writes_the_reports() {
    let _turn = real_time();
    let sway = "duration_s = 600\ntwin.segments = 5\nstep = [{ mode = 'position', target_m = [-0.03, 0], amplitude_m = [0.02, 0], frequency_hz = 0.3 }]";
    let lab = lab(&[("a.toml", sway), ("b.toml", REST)]);
    let mut suite = lab.start([
        "test",
        "suite",
        "--plant",
        "emulator",
        "--out",
        "out",
        "--junit",
        "ci/junit.xml",
        "--json",
    ]);
    suite.wait_until("the table to move", |_| {
        lab.run(["export", "out/1-a", "--csv", "-"]).stdout.lines().count() > 20
    });
    suite.signal(Signal::INT);
    assert_eq!(outcomes(&suite.wait().expect_code(130).json()), json!(["aborted", "skipped"]));
    // The recording ends once the legs are within 0.03° of level, which may be before they arrive.
    let table = lab.export("out/1-a");
    assert!(table.last("pitch_cmd_deg") == 0.0 && table.last("pitch_deg").abs() < 0.03);
    assert!(lab.read("ci/junit.xml").contains("type=\"aborted\"") && lab.path("out/index.html").exists());
}

#[test]
fn a_bench_is_put_back_between_runs_until_an_unexpected_fault() {
    let _turn = real_time();
    let reel = "duration_s = 3\nstep = [{ mode = 'level', length_m = 1.01, spool_speed_m_s = 0.015 }]";
    let expected = format!("{RUNAWAY}check = [{{ fault = 'rail_ahead' }}]");
    let lab = lab(&[("a.toml", reel), ("b.toml", &expected), ("c.toml", RUNAWAY), ("d.toml", REST)]);
    let _emulator = lab.emulate("bench", &["--set", "tether.length_m=1.02", "--set", "twin.segments=5"]);
    let arguments =
        ["test", "suite", "--plant", "hardware", "--bench", "bench/bench.toml", "--out", "out", "--json"];
    let results = lab.run(arguments).expect_code(3).json();
    assert_eq!(outcomes(&results), json!(["pass", "pass", "fault", "skipped"]), "{results:#}");

    assert!(lab.export("out/1-a").last("length_m") < 1.011 && lab.export("out/2-b").last("y_m") < -0.1);
    let third = lab.export("out/3-c");
    let [x_m, y_m, length_m] = ["x_m", "y_m", "length_m"].map(|signal| third.column(signal)[0]);
    assert!(x_m.hypot(y_m) < 0.003 && (length_m - 1.02).abs() < 0.001, "{x_m} {y_m} {length_m}");
    assert!(lab.read("bench/bench.state.toml").contains("rail_ahead"));
}

#[test]
fn results_never_overwrite_settings_or_a_run() {
    let lab = Lab::new();
    lab.write("a.toml", REST);
    lab.write("b.toml", REST);
    lab.run(["test", "--junit", "a.toml", "b.toml"]).expect_code(2).expect_log(&["settings file"]);
    assert_eq!(lab.read("a.toml"), REST);
    lab.run(["run", "a.toml", "--out", "run"]).expect_code(0);
    lab.run(["test", "a.toml", "--out", "run"]).expect_code(2);
    lab.run(["export", "run", "--csv", "run/summary.json"]).expect_code(2);
    assert_eq!(lab.summary("run")["outcome"], "pass");
}
