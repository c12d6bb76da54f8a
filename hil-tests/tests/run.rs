//! `tiptilt run`: its verdicts, its folder and its plants.

use std::fs;

use hil_tests::{Lab, real_time};

#[test]
fn a_run_leaves_a_fresh_folder_and_names_its_plant_and_report() {
    let lab = Lab::new();
    let printed = lab.run(["run", "position-lqr"]).expect_code(0).stdout;
    lab.run(["run", "position-lqr", "--set", "name=../../<up>"]).expect_code(0);
    assert_eq!(fs::read_dir(lab.path("runs")).unwrap().count(), 2);
    assert!(
        printed.starts_with("PASS position-lqr on the twin") && printed.contains("position_error_m"),
        "{printed}"
    );
    let report = lab.path(printed.rsplit_once("Report: ").unwrap().1.trim());
    for file in ["report.html", "run.mcap", "summary.json"] {
        assert!(report.with_file_name(file).is_file());
    }
}

#[test]
fn the_summary_agrees_with_the_export_whose_times_are_on_the_grid() {
    let lab = Lab::new();
    let printed =
        lab.run(["run", "position-lqr", "--out", "run", "--seed", "7", "--json"]).expect_code(0).json();
    assert_eq!(printed, lab.summary("run"));
    assert_eq!(
        [&printed["outcome"], &printed["plant"], &printed["scenario"]],
        ["pass", "twin", "position-lqr"]
    );
    assert_eq!(printed["seed"], 7);
    let table = lab.export("run");
    assert_eq!(printed["timing"]["cycles"], table.row_count());
    assert_eq!(table.column("t_s"), (0..table.row_count()).map(|row| row as f64 / 100.0).collect::<Vec<_>>());
    assert!((table.last("true_x_m") + 0.2).hypot(table.last("true_y_m") - 0.1) < 0.005);
    assert_eq!([table.last("roll_cmd_deg"), table.last("pitch_cmd_deg")], [0.0, 0.0]);
}

#[test]
fn the_seed_alone_decides_the_export() {
    let lab = Lab::new();
    let export = |out, seed| {
        lab.run(["run", "position-pid", "--out", out, "--seed", seed]).expect_code(0);
        lab.run(["export", out, "--csv", "-"]).expect_code(0).stdout
    };
    let first = export("a", "3");
    assert!(first == export("b", "3") && first != export("c", "4"));
}

#[test]
fn a_failed_check_exits_1() {
    let lab = Lab::new();
    let run = lab.run(["run", "position-lqr", "--out", "run", "--set", "check[0].from_s=0"]).expect_code(1);
    assert!(run.stdout.starts_with("FAIL position-lqr on the twin"), "{}", run.stdout);
    assert_eq!(lab.summary("run")["checks"][0]["passed"], false);
}

#[test]
fn a_run_is_never_overwritten() {
    let lab = Lab::new();
    lab.run(["run", "snap", "--out", "run"]).expect_code(0);
    let recording = fs::read(lab.path("run/run.mcap")).unwrap();
    lab.run(["run", "position-lqr", "--out", "run"]).expect_code(2).expect_log(&["already holds a run"]);
    lab.run(["run", "position-lqr", "--out", "run/summary.json"])
        .expect_code(2)
        .expect_log(&["summary.json"]);
    assert!(fs::read(lab.path("run/run.mcap")).unwrap() == recording);
    assert_eq!(lab.summary("run")["scenario"], "snap");
}

#[test]
fn a_scenario_needs_a_duration() {
    let lab = Lab::new();
    lab.write("endless.toml", "[[step]]\nmode = 'level'");
    lab.run(["run", "endless.toml"]).expect_code(2).expect_log(&["endless.toml", "duration_s"]);
}

#[test]
fn unstable_gains_run_only_when_allowed() {
    let lab = Lab::new();
    let slow = ["run", "position-pid", "--set", "table.lag_s=2"];
    lab.run(slow).expect_code(2).expect_log(&["unstable"]);
    assert!(!lab.path("runs").exists());
    let allowed = lab.run([&slow[..], &["--allow-unstable", "--json"]].concat());
    assert!(allowed.code != Some(0) && allowed.json()["timing"]["cycles"].as_u64() > Some(0));
}

#[test]
fn failures_of_the_loop_and_the_recorder_can_be_injected() {
    let lab = Lab::new();
    let inject = |out, fault: &str| {
        lab.write(
            "s.toml",
            format!("duration_s = 4\n[[step]]\nmode = 'level'\n[[fault]]\nat_s = 1\n{fault}"),
        );
        lab.run(["run", "s.toml", "--out", out, "--json"])
    };
    let hiccup =
        inject("hiccup", "kind = 'slow_loop'\namount = 0.03\nduration_s = 0.035").expect_code(0).json();
    assert_eq!(hiccup["timing"]["missed"], 2);
    for (fault, keys) in [
        ("missed_cycles", "kind = 'slow_loop'\namount = 0.1"),
        ("loop_hung", "kind = 'slow_loop'\namount = 2"),
        ("recorder_failed", "kind = 'recorder_failure'"),
    ] {
        let summary = inject(fault, keys).expect_code(3).json();
        assert_eq!([&summary["reason"], &summary["faults"][0]["name"]], ["safety_fault", fault]);
    }
}

#[test]
fn the_same_scenario_passes_over_the_emulators_wires() {
    let (_turn, lab) = (real_time(), Lab::new());
    let run = lab.run(["run", "position-lqr", "--plant", "emulator", "--out", "run"]).expect_code(0);
    assert!(run.stdout.starts_with("PASS position-lqr on the emulator"), "{}", run.stdout);
    assert_eq!(lab.summary("run")["timing"]["cycles"], lab.export("run").row_count());
}

#[test]
fn a_refused_timing_setting_warns_once_and_the_run_goes_on() {
    let (_turn, lab) = (real_time(), Lab::new());
    lab.write("s.toml", "duration_s = 0.2\n[loop]\ncpu = 1023\nspin_s = 1e-4\n[[step]]\nmode = 'level'");
    let run = lab.run(["run", "s.toml", "--realtime"]).expect_code(0);
    assert_eq!(run.stderr.matches("running without loop.cpu").count(), 1, "{}", run.stderr);
}

#[test]
fn a_missing_port_or_a_silent_device_exits_3_and_is_named() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _bench = lab.emulate("bench", &[]);
    let gone = format!("load_cell.port={}", lab.path("no-such-port").display());
    for (device, set) in [("load_cell", gone.as_str()), ("camera", "camera.listen=127.0.0.1:0")] {
        let on_hardware = ["--plant", "hardware", "--bench", "bench/bench.toml", "--set", set];
        let run =
            lab.run([&["run", "position-lqr", "--out", device][..], &on_hardware].concat()).expect_code(3);
        assert!(run.stdout.contains(device), "{}", run.stdout);
        let summary = lab.summary(device);
        assert_eq!([&summary["outcome"], &summary["reason"]], ["fault", "device_unreachable"]);
    }
}

#[test]
fn stability_is_checked_again_with_the_rates_that_are_measured() {
    let (_turn, lab) = (real_time(), Lab::new());
    // The file promises 80 readings a second, and 1.5 come.
    let slow =
        ["--plant", "emulator", "--set", "twin.load_cell.rate_hz=1.5", "--set", "limits.tension_age_s=2"];
    lab.run([&["check", "tension"][..], &slow].concat()).expect_code(0);
    let run = lab.run([&["run", "tension"][..], &slow].concat());
    run.expect_code(2).expect_log(&["unstable", "measured"]);
    assert!(!lab.path("runs").exists());
}
