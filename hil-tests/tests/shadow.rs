//! The shadow twin beside a bench on real wires.

use std::fs;

use hil_tests::{Lab, real_time};

const WARNING: &str = "left its shadow twin";
const MOVE: &str = "duration_s = 4
twin.segments = 5
[[step]]\nmode = 'position'\ntarget_m = [-0.04, 0.02]\nramp_s = 3
[[check]]\nsignal = 'residual_rms_m'\nfrom_s = 1\nmax = 0.002";

/// A short move on the emulator, and its log.
fn move_on_a_slope(slope_deg: f64, code: i32) -> (Lab, String) {
    let _turn = real_time();
    let lab = Lab::new();
    lab.write("move.toml", MOVE);
    let slope = format!("twin.table.level_offset_deg=[{slope_deg}, 0]");
    let run = lab.run(["run", "move.toml", "--plant", "emulator", "--set", &slope, "--out", "run"]);
    let log = run.expect_code(code).stderr;
    (lab, log)
}

#[test]
fn beside_a_bench_that_is_as_described_its_residuals_pass_and_are_signals_like_any_other() {
    let (lab, log) = move_on_a_slope(0.0, 0);
    assert!(!log.contains(WARNING), "{log}");
    let recording = fs::read(lab.path("run/run.mcap")).unwrap();
    // Only the topic's schema is stored without compression.
    assert!(String::from_utf8_lossy(&recording).contains("\"position_rms_m\""));
    assert!(lab.read("run/report.html").contains("residual_y_m"));

    let with_its_twin = lab.run(["compare", "run", "--json"]).json();
    let lost = with_its_twin["lost"].as_array().unwrap();
    assert!(lost.iter().all(|lost| lost["lost_s"].is_number()), "{lost:?}");
    assert!(with_its_twin["signals"]["libration_deg"]["samples"].as_u64() > Some(200));

    lab.run(["export", "run", "--csv", "run.csv"]).expect_code(0);
    let export = lab.read("run.csv");
    let decimals = |name| {
        let column = export.split(',').position(|heading| heading == name).unwrap();
        let cells =
            export.lines().skip(1).filter_map(|line| line.split(',').nth(column)?.parse::<f64>().ok());
        cells
            .map(|value| value.to_string().split_once('.').map_or(0, |(_, digits)| digits.len()))
            .max()
            .unwrap()
    };
    assert_eq!([decimals("shadow_x_m"), decimals("vx_m_s")], [7, 7]);
    assert!(decimals("pitch_cmd_deg") > 12);
    lab.write("limits.toml", "signals.residual_y_m = { absolute = 1e-9 }");
    let comparison =
        lab.run(["compare", "run", "run.csv", "--tolerances", "limits.toml", "--offset-s", "0", "--json"]);
    assert!(comparison.expect_code(0).json()["signals"]["residual_y_m"]["samples"].as_u64() > Some(200));
}

#[test]
fn a_slope_that_the_closed_loop_hides_raises_the_warning_and_fails_the_check() {
    let (lab, log) = move_on_a_slope(0.15, 1);
    assert!(log.contains(WARNING) && log.contains("a steady slope"), "{log}");
    assert!(lab.read("run/report.html").contains(WARNING));
    assert!(lab.summary("run")["checks"][0]["value"].as_f64() > Some(0.002));
}

#[test]
fn a_residual_that_the_run_could_not_give_is_refused_beforehand() {
    let lab = Lab::new();
    lab.write("move.toml", MOVE);
    lab.run(["run", "move.toml"]).expect_code(2).expect_log(&["move.toml:8", "--plant emulator"]);
    let on_the_emulator =
        |change| lab.run(["run", "move.toml", "--plant", "emulator", "--set", change]).expect_code(2);
    on_the_emulator("check[0].signal='residul_x_m'").expect_log(&["`residual_x_m`"]);
    on_the_emulator("step[0].wait_for={signal='residual_x_m', max=1, timeout_s=1}")
        .expect_log(&["behind the loop"]);
}
