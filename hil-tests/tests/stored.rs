//! What a released version wrote or read must open whole in every later one.

use std::fs;

use hil_tests::{Lab, Table, repository};
use serde_json::Value;

/// A copy, since commands write beside what they read.
fn lab_with(fixture: &str) -> Lab {
    let lab = Lab::new();
    for entry in fs::read_dir(repository().join("hil-tests/fixtures").join(fixture)).unwrap() {
        let entry = entry.unwrap();
        lab.write(entry.file_name(), fs::read(entry.path()).unwrap());
    }
    lab
}

#[track_caller]
fn assert_holds(merged: &Value, stored: &Value, key: &str) {
    match stored {
        Value::Object(table) => {
            table.iter().for_each(|(name, value)| assert_holds(&merged[name], value, name));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&merged[index], item, key));
        }
        Value::Number(number) => assert_eq!(merged.as_f64(), number.as_f64(), "{key}"),
        Value::String(name) if key == "profile" => assert!(merged.as_str().unwrap().ends_with(name)),
        other => assert_eq!(merged, other, "{key}"),
    }
}

#[test]
fn a_recording_in_each_format_still_opens() {
    for format in ["format-1", "format-2"] {
        let lab = lab_with(format);
        let text = lab.read("export.csv");
        let (then, now) = (Table::parse(&text), lab.export("run.mcap"));
        for column in text.lines().next().unwrap().split(',') {
            assert_eq!(now.texts(column), then.texts(column), "{format}: {column}");
        }
        let summary = lab.run(["report", "run.mcap", "--json"]).expect_code(0).json();
        assert_eq!(
            (&summary["outcome"], &summary["faults"][0]["name"]),
            (&"pass".into(), &"pose_stale".into())
        );
    }
}

#[test]
fn a_recording_of_other_control_laws_neither_fails_nor_passes_its_replay() {
    let lab = lab_with("format-1");
    let text = lab.run(["replay", "run.mcap"]).expect_code(2).stdout;
    assert!(text.contains("control laws did not make it") && !text.contains("FAIL"), "{text}");
    let replay = lab.run(["replay", "run.mcap", "--json"]).expect_code(2).json();
    assert_eq!((&replay["exact"], &replay["same_laws"]), (&false.into(), &false.into()));
}

#[test]
fn the_files_of_0_1_keep_every_value() {
    let lab = lab_with("files-0.1");
    let run =
        |words: &str| lab.run(words.split(' ').chain(["scenario.toml", "--bench", "bench.toml", "--json"]));
    let merged = run("check").expect_code(0).json();
    for file in ["bench.toml", "scenario.toml"] {
        assert_holds(&merged, &toml::from_str(&lab.read(file)).unwrap(), file);
    }
    run("run").expect_code(0);

    assert_eq!(run("check --plant hardware").expect_code(0).json()["tether"]["length_m"], 1.14);
    assert_eq!(run("run --plant hardware").expect_code(3).json()["faults"][0]["name"], "drive_alarm");
}
