//! `tiptilt replay`: every command comes back, or the first that does not is named.

use std::fs;

use hil_tests::{Lab, real_time};

/// With a live change of gains, missed cycles, and at last a fault.
const EVENTFUL: &str = "duration_s = 3
twin.segments = 5
[[step]]\nmode = 'position'\ntarget_m = [-0.05, 0.03]
[[step]]\nat_s = 0.7\nlqr = { q = [1000, 1000, 100, 100] }
[[fault]]\nat_s = 1\nkind = 'slow_loop'\namount = 0.03\nduration_s = 0.2
[[fault]]\nat_s = 2\nkind = 'silence'\ndevice = 'camera'\nexpect = 'pose_stale'";

fn lab_with_run(plant: &str) -> Lab {
    let lab = Lab::new();
    lab.write("eventful.toml", EVENTFUL);
    lab.run(["run", "eventful.toml", "--plant", plant, "--out", "run"]);
    let summary = lab.summary("run");
    assert!(summary["timing"]["missed"].as_u64() > Some(5) && summary["faults"][0].is_object(), "{summary}");
    lab
}

/// The header lies outside the checksummed chunks, so text of the same length can be swapped into it.
fn with_header_changed(lab: &Lab, old: &str, new: &str) -> &'static str {
    let mut bytes = fs::read(lab.path("run/run.mcap")).unwrap();
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).expect(old);
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    lab.write("changed.mcap", bytes);
    "changed.mcap"
}

#[track_caller]
fn assert_exact(lab: &Lab, plant: &str) {
    let replay = lab.run(["replay", "run", "--json"]).expect_code(0).json();
    assert_eq!((&replay["exact"], &replay["plant"]), (&true.into(), &plant.into()));
    assert!(replay["cycles"].as_u64() >= lab.summary("run")["timing"]["cycles"].as_u64(), "{replay}");
}

#[test]
fn a_twins_run_comes_back_with_its_gain_change_missed_cycles_and_fault() {
    assert_exact(&lab_with_run("twin"), "twin");
}

#[test]
fn so_does_one_over_real_wires() {
    let _turn = real_time();
    assert_exact(&lab_with_run("emulator"), "emulator");
}

#[test]
fn a_controller_that_decides_otherwise_is_caught_at_its_first_cycle() {
    let lab = lab_with_run("twin");
    // With this limit the silent camera is noticed a tenth of a second sooner, and nothing else changes.
    let changed = with_header_changed(&lab, "\"pose_age_s\":0.2", "\"pose_age_s\":0.1");
    let difference = &lab.run(["replay", changed, "--json"]).expect_code(1).json()["difference"];
    let recorded_s = lab.summary("run")["faults"][0]["t_s"].as_f64().unwrap();
    assert!((difference["t_s"].as_f64().unwrap() - (recorded_s - 0.1)).abs() < 0.011, "{difference}");
    assert_eq!(difference["replayed"]["faults"][0], "pose_stale");
    let text = lab.run(["replay", changed]).expect_code(1).stdout;
    assert!(text.contains(&format!("cycle {} at", difference["cycle"])), "{text}");
}

#[test]
fn a_recording_of_another_version_says_so() {
    let lab = lab_with_run("twin");
    let version = lab.summary("run")["version"].as_str().unwrap().to_owned();
    let [old, new] = [&version, &version.replace(char::is_numeric, "9")]
        .map(|version| format!("version{}\0\0\0{version}", char::from(version.len() as u8)));
    lab.run(["replay", with_header_changed(&lab, &old, &new)])
        .expect_code(0)
        .expect_log(&["recorded by tiptilt 9"]);
}

#[test]
fn an_exact_replay_passes_whichever_laws_made_the_recording() {
    let lab = lab_with_run("twin");
    assert_eq!(lab.run(["replay", "run", "--json"]).json()["same_laws"], true);
    let unknown = with_header_changed(&lab, "\x04\0\0\0laws", "\x04\0\0\0lawz");
    let replay = lab.run(["replay", unknown, "--json"]).expect_code(0).expect_log(&["may differ"]).json();
    assert_eq!(replay["same_laws"], false);
}

#[test]
fn a_cut_recording_replays_as_far_as_it_goes() {
    let lab = Lab::new();
    lab.write(
        "long.toml",
        "duration_s = 30\ntether.attached = false\n[[step]]\nmode = 'position'\ntarget_m = [0.1, 0]",
    );
    lab.run(["run", "long.toml", "--out", "run"]).expect_code(0);
    let bytes = fs::read(lab.path("run/run.mcap")).unwrap();
    lab.write("cut.mcap", &bytes[..bytes.len() / 2]);
    let replay = lab.run(["replay", "cut.mcap", "--json"]).expect_code(0).expect_log(&["was cut"]).json();
    assert!((1000..1600).contains(&replay["cycles"].as_u64().unwrap()), "{replay}");
    lab.run(["replay", "long.toml"]).expect_code(2).expect_log(&["long.toml"]);
}
