//! `tiptilt probe` against the emulator, in every sensor protocol.

use hil_tests::{Finished, Lab, Process, real_time, wait_for};
use serde_json::Value;

/// The floater rests off centre on a slack tether, so a bias stands in for a load.
const START: &str =
    "duration_s = 1\n[start]\nposition_m = [0.1, -0.05]\nyaw_deg = 30\n[twin.load_cell]\nbias_n = 0.5\n";

fn emulate(lab: &Lab, settings: &[&str]) -> Process {
    lab.write("start.toml", START);
    let flags = settings.iter().flat_map(|setting| ["--set", setting]);
    lab.emulate("bench", &["start.toml"].into_iter().chain(flags).collect::<Vec<_>>())
}

/// Probes until `is_seen`, because a busy machine can starve one short look.
fn probe(lab: &Lab, flags: &[&str], is_seen: impl Fn(&Finished, &Value) -> bool) -> Value {
    let mut tries = 0;
    wait_for("the probe", || {
        let probe = lab
            .run([&["probe", "--bench", "bench/bench.toml", "--seconds", "0.5", "--json"], flags].concat());
        tries += 1;
        let seen = is_seen(&probe, &probe.json());
        assert!(seen || tries < 8, "{}", probe.stdout);
        seen.then(|| probe.json())
    })
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        found.as_f64().is_some_and(|found| (found - expected).abs() < tolerance),
        "{found} is not {expected}"
    );
}

#[test]
fn every_protocol_carries_the_true_pose_and_tension() {
    let _turn = real_time();
    for (cell, camera) in [
        ("text", &["camera.port='any'"][..]),
        ("hx711-bogde", &["camera.protocol='natnet'", "camera.up='y'"]),
        ("hx711-olkal", &["camera.protocol='natnet'", "camera.version='3.0'"]),
        ("hx711-tillaart", &["camera.protocol='vicon'", "camera.rotation_deg=90", "camera.mirror=true"]),
        ("mt-sics", &["camera.protocol='vicon'", "camera.up='y'"]),
        ("mark-10", &["camera.protocol='framed'"]),
        ("framed", &["camera.protocol='framed'", "camera.port='any'"]),
        ("modbus", &["camera.unit='mm'"]),
        ("laumas", &[]),
    ] {
        let lab = Lab::new();
        let _emulator = emulate(&lab, &[camera, &[&format!("load_cell.protocol='{cell}'")]].concat());
        let found = probe(&lab, &[], |probe, _| probe.code == Some(0));
        assert_near(&found["camera"]["x_m"], 0.1, 0.002);
        assert_near(&found["camera"]["y_m"], -0.05, 0.002);
        assert_near(&found["camera"]["yaw_deg"], 30.0, 0.1);
        assert_near(&found["load_cell"]["tension_n"], 0.5, 0.006);
    }
}

#[test]
fn a_cell_that_is_coarse_slow_or_raw_gets_a_warning() {
    let _turn = real_time();
    for (settings, warning) in [
        (&["load_cell.protocol='openscale'"][..], "too coarse"),
        (&["load_cell.protocol='ad-standard'"], "too slow"),
        (&["load_cell.protocol='hx711-bogde'", "twin.load_cell.scale=1e-5"], "raw counts"),
        (&["twin.load_cell.noise_n=0"], "no noise at all"),
        (&["load_cell.protocol='hx711-olkal'", "load_cell.delay_s=0.02"], "its filter delays"),
    ] {
        let lab = Lab::new();
        let _emulator = emulate(&lab, settings);
        probe(&lab, &[], |_, found| found["load_cell"]["warnings"].to_string().contains(warning));
    }
}

#[test]
fn a_silent_device_is_explained() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = emulate(&lab, &["camera.protocol='vicon'", "drives.link='rtu'", "drives.echo=true"]);
    for (mistake, device, advice) in [
        ("load_cell.baud=9600", "load_cell", "load_cell.baud"),
        ("load_cell.port='nowhere'", "load_cell", "plug it in"),
        ("camera.body='floatre'", "camera", "[\"floater\"]"),
        ("drives.echo=false", "roll", "echo = true"),
        ("drives.roll.unit=9", "roll", "unit id"),
    ] {
        probe(&lab, &["--set", mistake], |probe, found| {
            probe.code == Some(3)
                && found[device]["problem"].as_str().is_some_and(|text| text.contains(advice))
        });
    }
}

#[test]
fn a_wrong_up_axis_and_a_missing_terminator_are_seen() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = emulate(&lab, &["camera.protocol='natnet'", "camera.up='y'", "load_cell.terminator='='"]);
    probe(&lab, &[], |probe, _| probe.code == Some(0));
    for (mistake, device, advice) in
        [("camera.up='z'", "camera", "camera.up = \"y\""), ("load_cell.terminator='!'", "load_cell", "=5")]
    {
        probe(&lab, &["--set", mistake], |_, found| {
            found[device]["problem"].as_str().is_some_and(|text| text.contains(advice))
        });
    }
}
