//! The shadow twin beside a bench on real wires.

use std::fs;

use hil_tests::{Lab, real_time};

const WARNING: &str = "left its shadow twin";

/// The log of a short move on the emulator, and how many of the shadow's samples were recorded.
fn move_on_a_slope(slope_deg: f64) -> (Lab, String, usize) {
    let _turn = real_time();
    let lab = Lab::new();
    lab.write("move.toml", "duration_s = 4\ntwin.segments = 5\n[[step]]\nmode = 'position'\ntarget_m = [-0.04, 0.02]\nramp_s = 3");
    let slope = format!("twin.table.level_offset_deg=[{slope_deg}, 0]");
    let log = lab
        .run(["run", "move.toml", "--plant", "emulator", "--set", &slope, "--out", "run"])
        .expect_code(0)
        .stderr;
    let recording = fs::read(lab.path("run/run.mcap")).unwrap();
    let samples = String::from_utf8_lossy(&recording).matches("\"residual_y_m\"").count();
    (lab, log, samples)
}

#[test]
fn it_is_recorded_and_keeps_quiet_beside_a_bench_that_is_as_described() {
    let (_, log, samples) = move_on_a_slope(0.0);
    assert!(samples > 200 && !log.contains(WARNING), "{samples} samples: {log}");
}

#[test]
fn it_warns_of_a_slope_that_the_closed_loop_hides() {
    let (lab, log, _) = move_on_a_slope(0.15);
    assert!(log.contains(WARNING), "{log}");
    assert!(lab.read("run/report.html").contains(WARNING));
}
