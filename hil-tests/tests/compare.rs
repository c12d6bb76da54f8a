//! `tiptilt compare A B`, on runs and on other tools' logs.

use std::fs;

use hil_tests::{Lab, repository};
use serde_json::Value;

fn lab_with_runs(runs: &[&[&str]]) -> Lab {
    let lab = Lab::new();
    lab.write("move.toml", "duration_s = 6\n[[step]]\nat_s = 0\nmode = 'position'\ntarget_m = [-0.1, 0.05]");
    for arguments in runs {
        lab.run([&["run", "move.toml", "--out"], *arguments].concat()).expect_code(0);
    }
    lab
}

/// Run `a` as another tool would log it, a line from each time, x and y.
fn rewrite(lab: &Lab, header: &str, line: impl Fn(f64, f64, f64) -> String) {
    let table = lab.export("a");
    let [t_s, x_m, y_m] = ["t_s", "x_m", "y_m"].map(|name| table.column(name));
    let lines = (0..t_s.len()).map(|row| line(t_s[row], x_m[row], y_m[row]));
    lab.write("other.csv", [header.to_owned()].into_iter().chain(lines).collect::<Vec<_>>().join("\r\n"));
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(value.as_f64().is_some_and(|value| (value - expected).abs() < 1e-9), "{value} is not {expected}");
}

#[test]
fn a_run_and_its_export_do_not_differ() {
    let lab = lab_with_runs(&[&["a"]]);
    lab.run(["export", "a", "--csv", "a.csv"]).expect_code(0);
    let finished = lab.run(["compare", "a/run.mcap", "a.csv", "--json"]).expect_code(0);
    let signals = finished.json()["signals"].as_object().unwrap().clone();
    assert!(signals.len() > 10 && signals.values().all(|signal| signal["max"] == 0.0), "{signals:?}");
    assert_eq!(finished.stderr, "");
}

#[test]
fn a_changed_bench_fails_and_the_report_names_the_setting() {
    let tilted = ["b", "--set", "twin.table.level_offset_deg=[0, 0.32]"];
    let lab = lab_with_runs(&[&["a"], &["a2", "--seed", "2"], &["a3", "--seed", "3"], &tilted]);
    lab.write("tight.toml", "[signals]\nposition_m = { absolute = 0.004 }");
    lab.run(["compare", "a", "a2", "--tolerances", "tight.toml"]).expect_code(0);

    let arguments =
        ["compare", "a", "b", "--tolerances", "tight.toml", "--out", "out", "--repeat", "a2", "a3"];
    let text = lab.run(arguments).expect_code(1).stdout;
    assert!(
        text.contains("FAIL b (twin) against a (twin)") && text.contains("position_m differs by"),
        "{text}"
    );
    assert!(text.contains("unlikely to be chance: position_m, x_m"), "{text}");
    assert!(lab.read("out/report.html").contains("twin.table.level_offset_deg"));
    let saved: Value = serde_json::from_str(&lab.read("out/comparison.json")).unwrap();
    assert_eq!(saved["signals"]["position_m"]["passed"], false);
}

#[test]
fn a_game_engines_log_is_turned_into_our_frame_and_aligned() {
    let lab = lab_with_runs(&[&["a"]]);
    rewrite(&lab, "\u{feff}Versuch 3\r\n\r\ntime;posx;posy;posz;tension", |t_s, x_m, y_m| {
        format!("{};{};0.03;{};", t_s + 1.25, -y_m, x_m + 0.002).replace('.', ",")
    });
    let found = lab.run(["compare", "a", "other.csv", "--json"]).expect_code(0).json();
    assert_near(&found["offset_s"], 1.25);
    assert_near(&found["signals"]["x_m"]["bias"], 0.002);
    assert_near(&found["signals"]["y_m"]["max"], 0.0);

    let given = lab.run(["compare", "other.csv", "a", "--offset-s", "-1.2", "--json"]).json();
    assert_near(&given["signals"]["y_m"]["lag_s"], -0.05);
    let apart = lab.run(["compare", "a", "other.csv", "--offset-s", "7"]).expect_code(1);
    assert!(apart.stdout.contains("barely overlap"));
}

#[test]
fn any_other_log_reads_through_a_mapping() {
    let lab = lab_with_runs(&[&["a"]]);
    rewrite(&lab, "stamp\tnorth\teast", |t_s, x_m, y_m| {
        format!("{}\t{}\t{}", t_s * 1e3, x_m * 1e3, y_m * -1e2)
    });
    lab.run(["compare", "a", "other.csv"]).expect_code(2).expect_log(&["other.csv", "--mapping"]);
    let columns = "t_s = { column = 'stamp', unit = 'ms' }\nx_m = { column = 'north', unit = 'mm' }\n\
        y_m = { column = 'east', unit = 'cm', scale = -1 }";
    lab.write("columns.toml", format!("[columns]\n{columns}"));
    let result = lab.run(["compare", "a", "other.csv", "--mapping", "columns.toml", "--json"]).expect_code(0);
    assert_near(&result.json()["signals"]["position_m"]["max"], 0.0);
}

#[test]
fn bad_input_exits_2_and_names_its_place() {
    let lab = lab_with_runs(&[&["a"]]);
    lab.write("misspelt.toml", "[signals]\nx_m = { absolut = 0.004 }");
    lab.write("unknown.toml", "[signals]\n\nxm = { absolute = 0.004 }");
    lab.write("x.csv", "t_s,x_m\n0,1\n");
    lab.write("y.csv", "t_s,y_m\n0,1\n");
    lab.write("sweep/report.html", "kept");
    let report = lab.read("a/report.html");
    for (arguments, cause) in [
        (&["a", "a", "--tolerances", "misspelt.toml"][..], "misspelt.toml:2"),
        (&["a", "a", "--tolerances", "unknown.toml"], "unknown.toml:3"),
        (&["a", "a", "--offset-s", "nan"], "finite number"),
        (&["a", "a", "--out", "a"], "already holds a run"),
        (&["a", "a", "--out", "sweep"], "is not from a comparison"),
        (&["a", "nowhere.csv"], "nowhere.csv"),
        (&["x.csv", "y.csv"], "no signal in common"),
    ] {
        lab.run([&["compare"], arguments].concat()).expect_code(2).expect_log(&[cause]);
    }
    assert_eq!(lab.read("a/report.html"), report);
}

#[test]
fn each_tools_log_reads_as_its_clean_copy() {
    let lab = Lab::new();
    for folder in fs::read_dir(repository().join("hil-tests/fixtures/logs/same")).unwrap() {
        let folder = folder.unwrap().path();
        let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        let log = files.into_iter().find(|file| file.file_stem().unwrap() == "log").unwrap();
        let shipped = ["motive", "labview", "labview-no-time-column", "vicon-two-sections", "qualisys"];
        let shipped = shipped
            .iter()
            .find(|name| folder.ends_with(name))
            .map(|name| name.split('-').next().unwrap().into());
        for mapping in [folder.join("mapping.toml")].into_iter().filter(|file| file.exists()).chain(shipped) {
            let arguments = [
                "compare".into(),
                folder.join("right.csv"),
                log.clone(),
                "--mapping".into(),
                mapping,
                "--json".into(),
            ];
            let signals = lab.run(arguments).expect_code(0).json()["signals"].clone();
            let is_near = |signal: &Value| signal["rmse"].as_f64().unwrap() < 1e-4;
            assert!(signals.as_object().unwrap().values().all(is_near), "{log:?}: {signals}");
        }
    }
}

#[test]
fn neither_an_offset_nor_a_shared_time_hides_a_difference() {
    let compare = |case: &str| {
        let folder = repository().join("hil-tests/fixtures/logs/different").join(case);
        Lab::new()
            .run(["compare".into(), folder.join("a.csv"), folder.join("b.csv"), "--json".into()])
            .expect_code(1)
            .json()
    };
    let jerk = compare("late-jerk");
    let [max_n, t_s] = ["max", "max_t_s"].map(|key| jerk["signals"]["tension_n"][key].as_f64().unwrap());
    assert!(jerk["offset_s"] == 0.0 && (max_n - 0.6).abs() < 0.005 && (t_s - 9.0).abs() < 0.3, "{jerk}");
    assert_near(&compare("one-row-a-sensor")["signals"]["tension_n"]["bias"], 0.4);
}

#[test]
fn a_run_that_faulted_passes_against_a_whole_one_only_if_asked() {
    let lab = lab_with_runs(&[&["a"]]);
    let silence = "fault=[{ at_s = 5.5, kind = 'silence', device = 'camera' }]";
    lab.run(["run", "move.toml", "--out", "b", "--set", silence]).expect_code(3);
    lab.run(["export", "b", "--csv", "b.csv"]).expect_code(0);
    lab.write("loose.toml", "[signals]\nposition_m = { absolute = 0.1 }");
    let compare =
        |words: &str| lab.run(["compare", "--tolerances", "loose.toml"].into_iter().chain(words.split(' ')));
    let text = compare("a b").expect_code(1).stdout;
    assert!(text.contains("B: b (twin, fault, ") && text.contains("B ended in a fault"), "{text}");
    compare("b.csv a").expect_code(1);
    compare("a b --allow-incomplete").expect_code(0);
    compare("b b.csv").expect_code(0);
}
