//! Orbital and tethered flight, against closed forms and SciPy.

use std::f64::consts::TAU;

use hil_tests::{Finished, Lab, Table, real_time};

const HANG: &str = "scale.preset = 'tethered'\ntether.length_m = 1.0\nstart.position_m = [-0.0005, 0]\n\
    check = [{signal = 'true_tension_n', stat = 'mean', from_s = 50, min = 0.00138, max = 0.00169}]\nduration_s = 110\n";
const LOW_ORBIT: &str = "mode = 'orbit', orbit_mean_motion_rad_s = 0.00113, origin_m = [-1, 0]";

/// Runs a scenario's text, or a built-in one, into the folder `run`.
fn fly(scenario: &str, flags: &[&str]) -> (Lab, Finished) {
    let lab = Lab::new();
    lab.write("flight.toml", scenario);
    let name = if scenario.contains('=') { "flight.toml" } else { scenario };
    let finished = lab.run([&["run", name, "--out", "run", "--json"], flags].concat());
    (lab, finished)
}

#[track_caller]
fn flown(scenario: &str, flags: &[&str]) -> Table {
    let (lab, finished) = fly(scenario, flags);
    finished.expect_code(0);
    lab.export("run")
}

#[track_caller]
fn emulation_error_m(scenario: &str, flags: &[&str]) -> f64 {
    fly(scenario, flags).1.expect_code(0).json()["emulation_error_m"].as_f64().unwrap()
}

fn at(run: &Table, signal: &str, t_s: f64) -> f64 {
    run.column(signal)[run.column("t_s").iter().position(|row_s| *row_s >= t_s).unwrap()]
}

#[test]
fn a_hanging_floater_gets_the_gravity_gradient_and_stays_where_it_is() {
    let run = flown(&format!("{HANG}step = [{{{LOW_ORBIT}}}]"), &[]);
    assert!(run.column("true_y_m").iter().all(|y_m| y_m.abs() < 0.015));
}

#[test]
fn a_hold_finds_the_level_without_taking_the_threads_pull_for_it() {
    for steps in [
        format!("{{mode = 'position', target_m = [-0.0005, 0]}}, {{at_s = 20, {LOW_ORBIT}}}"),
        format!("{{{LOW_ORBIT}, release_after_s = 20, orbit_release_position_m = [49.9, 0]}}"),
    ] {
        flown(&format!("{HANG}twin.table.level_offset_deg = [0.03, 0.04]\nstep = [{steps}]"), &[]);
    }
}

#[test]
fn a_level_error_that_no_hold_has_seen_shows_as_emulation_error() {
    let rest =
        "duration_s = 6\ntether.attached = false\nstep = [{mode = 'orbit', mean_motion_rad_s = 0.565}]";
    assert!(emulation_error_m(rest, &[]) < 0.005);
    assert!(emulation_error_m(rest, &["--set", "twin.table.level_offset_deg=[0.02, 0]"]) > 0.03);
}

/// SciPy's `solve_ivp` on θ'' = −2(l'/l)(θ' + n) − 3n² sin θ cos θ.
#[test]
fn a_slow_deployment_librates_as_scipy_says() {
    let scenario = format!(
        "duration_s = 126\nscale.preset = 'tethered'\ntether.length_m = 0.8\nstart.position_m = [-0.2005, 0]\n\
         step = [{{{LOW_ORBIT}, length_m = 1.0, spool_speed_m_s = 0.002}}]"
    );
    let run = flown(&scenario, &[]);
    for (t_s, y_m) in [(25.0, -0.0261), (50.0, -0.0812), (75.0, -0.1169), (100.0, -0.1025), (125.0, -0.0197)]
    {
        assert!((at(&run, "true_y_m", t_s) - y_m).abs() < 0.02, "at {t_s} s");
        assert!((at(&run, "ideal_y_m", t_s) - y_m).abs() < 0.008, "at {t_s} s");
    }
    assert!((at(&run, "length_rate_m_s", 50.0) - 0.002).abs() < 1e-9);
    let angle_deg = at(&run, "true_y_m", 75.0).atan2(1.0 + at(&run, "true_x_m", 75.0)).to_degrees();
    assert!((at(&run, "libration_deg", 75.0) - angle_deg).abs() < 0.1);
}

/// SciPy's `solve_ivp` on the polar equations, with T = 3mn²(2l − 1) + 2√3·mn·l'. The law begins at 15 s.
#[test]
fn kissels_law_pays_out_as_scipy_says() {
    let run = flown("deploy-kissel", &[]);
    for (t_s, length_m) in
        [(5.0, 0.8401), (10.0, 0.8844), (20.0, 0.9406), (30.0, 1.0126), (45.0, 1.0186), (60.0, 0.9963)]
    {
        assert!((at(&run, "length_m", 15.0 + t_s) - length_m).abs() < 0.01, "at {t_s} s");
    }
}

#[test]
fn the_laws_of_length_follow_their_exponentials() {
    let deployed_m = at(&flown("deploy-exponential", &[]), "length_m", 35.0);
    assert!((deployed_m - 0.8 * 0.2_f64.exp()).abs() < 0.006, "{deployed_m}");
    let retrieved_m = at(&flown("retrieve-proportional", &[]), "length_m", 40.0);
    assert!((retrieved_m - (0.9 + 0.2 / 1.0_f64.exp())).abs() < 0.003, "{retrieved_m}");
}

#[test]
fn the_threshold_law_pays_out_only_above_its_tension() {
    flown("deploy-threshold", &[]);
    let (lab, finished) = fly("deploy-threshold", &["--set", "step[1].spool_law.tension_n=0.05"]);
    finished.expect_code(1);
    assert!((lab.export("run").last("length_m") - 0.8).abs() < 1e-4);
}

#[test]
fn two_burns_hop_along_the_v_bar_on_a_crooked_table_too() {
    for offset in ["[0, 0]", "[0.05, -0.05]"] {
        let run = flown("v-bar-hop", &["--set", &format!("twin.table.level_offset_deg={offset}")]);
        // The ellipse is a quarter as high as the hop is long.
        assert!((at(&run, "true_x_m", 11.78) - 0.05).abs() < 0.005);
    }
}

#[test]
fn ideal_sensors_and_slow_tables_fly_true() {
    assert!(emulation_error_m("orbit", &["--set", "twin.sensors=ideal"]) < 0.001);
    let later =
        ["--set", "step[0].release_after_s=16", "--set", "duration_s=27.2", "--set", "check[0].from_s=16"];
    for lag in ["table.lag_s=1", "table.lag_s=2"] {
        assert!(emulation_error_m("orbit", &[&later[..], &["--set", lag]].concat()) < 0.015, "{lag}");
    }
}

#[test]
fn the_run_up_measures_a_table_that_differs_from_its_file() {
    let slow = ["table.lag_s=0.6", "step[0].release_after_s=9", "duration_s=20", "check[0].from_s=9"];
    for difference in [
        "twin.table.lag_s=0.54",
        "twin.table.lag_s=0.66",
        "twin.camera.delay_s=0.055",
        "twin.table.gain=[[0.97, 0], [0, 0.97]]",
    ] {
        let flags = Vec::from_iter(slow.into_iter().chain([difference]).flat_map(|set| ["--set", set]));
        assert!(emulation_error_m("orbit", &flags) < 0.015, "{difference}");
    }
}

#[test]
fn a_floater_that_misses_its_release_state_fails_the_run() {
    let (_lab, finished) =
        fly("orbit", &["--set", "start.position_m=[-0.25, 0.1]", "--set", "step[0].release_after_s=1.5"]);
    let summary = finished.expect_code(1).json();
    assert!(summary["message"].as_str().unwrap().contains("from its release state"), "{summary}");
}

#[test]
fn orbit_units_count_from_the_origin() {
    let scenario = "duration_s = 5\nscale.preset = 'tethered'\n\
        step = [{mode = 'position', mean_motion_rad_s = 0.02, origin_m = [0.1, 0], orbit_target_m = [0, 2.5]}]\n\
        check = [{signal = 'target_x_m', stat = 'final', min = 0.0999, max = 0.1001}]";
    let run = flown(scenario, &[]);
    assert!((at(&run, "true_x_m", 5.0) - 0.1).hypot(at(&run, "true_y_m", 5.0) - 0.05) < 0.002);
}

#[test]
fn a_trajectory_from_a_file_is_followed_without_stopping_and_replays_without_it() {
    let lab = Lab::new();
    let circle_m = |t_s: f64| [0.1 * (TAU * t_s / 10.0).cos(), 0.1 * (TAU * t_s / 10.0).sin()];
    let rows = (0..=400).map(|index| f64::from(index) / 20.0).map(|t_s| {
        let [x_m, y_m] = circle_m(t_s);
        format!("{t_s},{x_m:.5},{y_m:.5}\r\n")
    });
    let plan = lab.write("case/plan.csv", format!("\u{feff}t_s,x_m,y_m\r\n{}", String::from_iter(rows)));
    lab.write(
        "case/circle.toml",
        "duration_s = 24\nstart.position_m = [0.1, 0]\nstep = [{mode = 'position', trajectory = 'plan.csv'}]",
    );
    lab.run(["run", "case/circle.toml", "--out", "run"]).expect_code(0);
    let run = lab.export("run");
    for t_s in (12..=80).map(|index| f64::from(index) / 4.0).chain([24.0]) {
        let [x_m, y_m] = circle_m(t_s.min(20.0));
        assert!(
            (at(&run, "true_x_m", t_s) - x_m).hypot(at(&run, "true_y_m", t_s) - y_m) < 0.002,
            "at {t_s} s"
        );
    }

    for (text, words) in [
        ("t_s,x_m,y_m\n0,0,0\n9,0,0.3\n", "off the table"),
        ("t_s,x_m,y_m\n0,0,0\n1,,0\n2,0,0\n", "both x_m and y_m"),
        ("t_s,x_m\n0,0\n1,0\n", "has no y_m"),
        ("t_s,x_m,y_m\n0,0,0\n,0.1,0\n9,0,0\n", "line 3 is not a whole row"),
        ("t_s,x_m,y_m\nabout 0,0,0\n5,0.1,0\n9,0,0\n", "line 2 is not a whole row"),
        ("t_s,x_m,y_m\n0,0,0\n1e9,0,0\n", "must stay within"),
    ] {
        lab.write("case/plan.csv", text);
        lab.run(["check", "case/circle.toml"]).expect_code(2).expect_log(&["step[0].trajectory", words]);
    }
    // In a tracker's log, these zeros would be a lost body.
    lab.write("case/plan.csv", "t_s,x_m,y_m\n0,0,0\n4,0.05,0\n6,0.05,0\n10,0,0\n");
    lab.run(["check", "case/circle.toml"]).expect_code(0);
    std::fs::remove_file(plan).unwrap();
    lab.run(["replay", "run"]).expect_code(0);
}

#[test]
fn check_names_a_time_scale_at_which_it_stops_warning() {
    let lab = Lab::new();
    lab.write("hang.toml", format!("{HANG}step = [{{{LOW_ORBIT}}}]"));
    let log = lab.run(["check", "hang.toml"]).expect_code(0).expect_log(&["WARN", "emulation error"]).stderr;
    let time: f64 = log.split("scale.time = ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    let faster = [format!("scale.time={time}"), format!("duration_s={}", 110.0 * 20.0 / time)];
    let log = lab.run(["check", "hang.toml", "--set", &faster[0], "--set", &faster[1]]).stderr;
    assert!(log.contains("emulation error") && !log.contains("too much"), "{log}");
    assert!(!lab.run(["check", "orbit"]).expect_log(&["it passes"]).stderr.contains("WARN"));
}

#[test]
fn a_rehearsal_warns_in_check_and_in_the_summary_of_a_run_on_hardware() {
    let (_turn, lab) = (real_time(), Lab::new());
    lab.write("hasty.toml", "duration_s = 0.3\nstep = [{mode = 'position', target_m = [0.1, 0]}]\ncheck = [{signal = 'x_m', stat = 'final', min = 0.09}]");
    lab.run(["check", "hasty.toml"]).expect_code(0).expect_log(&["WARN", "rehearsal", "x_m"]);
    let _emulator = lab.emulate("bench", &["--set", "twin.segments=5"]);
    let run = lab.run(["run", "hasty.toml", "--plant", "hardware", "--bench", "bench/bench.toml", "--json"]);
    let warnings = run.json()["warnings"].to_string();
    assert!(warnings.contains("rehearsal") && warnings.contains("x_m"), "{warnings}");
}
