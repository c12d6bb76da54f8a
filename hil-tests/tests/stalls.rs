//! A stalled disk may cost a run, but never hides a fault, gives a pass or delays a stop.

use std::fs;
use std::process::Command;

use hil_tests::{Daemon, Lab, Process, real_time};

const HOLD: &str = "duration_s = 600\n[[step]]\nmode = 'position'\ntarget_m = [-0.03, 0]\n";

/// `tiptilt`, on a disk that stalls while the lab has a file named `stall`.
fn on_slow_disk(lab: &Lab, arguments: &str) -> Command {
    let source = lab.write("slow_disk.c", include_str!("../src/slow_disk.c"));
    let library = lab.path("slow_disk.so");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source])
            .status()
            .unwrap()
            .success()
    );
    let mut command = lab.command(arguments.split(' '));
    command.env("LD_PRELOAD", library).env("STALL", lab.path("stall"));
    command
}

/// Stalls the disk from time zero until the bench has come to `state`, and returns the exit code.
fn stall_until(lab: &Lab, arguments: &str, state: &str) -> Option<i32> {
    let mut run = Process::start(on_slow_disk(lab, arguments));
    run.wait_for_log("time zero");
    lab.write("stall", "");
    run.wait_for_log(&format!("state: {state}"));
    fs::remove_file(lab.path("stall")).unwrap();
    run.wait().code
}

#[test]
fn a_long_stall_is_a_latched_fault_and_the_table_stops_without_the_disk() {
    let (lab, _turn) = (Lab::new(), real_time());
    let _bench = lab.emulate("bench", &["--set", "twin.segments=5"]);
    lab.write("hold.toml", HOLD);
    let arguments = "run hold.toml --plant hardware --bench bench/bench.toml --out run";
    assert_eq!(stall_until(&lab, arguments, "faulted"), Some(3));
    let summary = lab.summary("run");
    assert_eq!(summary["faults"][0]["name"], "recorder_failed");
    assert!(summary["dropped_records"].as_u64().unwrap() > 0);
    assert!(lab.read("bench/bench.state.toml").contains("recorder_failed"));
}

#[test]
fn an_emergency_stop_inside_a_stall_is_in_the_verdict() {
    let (lab, _turn) = (Lab::new(), real_time());
    lab.write("stop.toml", format!("{HOLD}[[fault]]\nat_s = 2.5\nkind = 'emergency_stop'\n"));
    assert_eq!(stall_until(&lab, "run stop.toml --realtime --out run", "faulted"), Some(3));
    assert_eq!(lab.summary("run")["faults"][0]["name"], "emergency_stop");
}

#[test]
fn a_check_that_breaks_inside_a_stall_fails() {
    let (lab, _turn) = (Lab::new(), real_time());
    lab.write("check.toml", "duration_s = 1.5\n[[step]]\nat_s = 0.8\nmode = 'tilt'\npitch_deg = 0.01\n[[check]]\nsignal = 'pitch_cmd_deg'\nmax = 0.005\n");
    assert_eq!(stall_until(&lab, "run check.toml --realtime --out run", "idle"), Some(1));
    assert_eq!(lab.summary("run")["checks"][0]["passed"], false);
}

#[test]
fn the_daemon_s_status_and_its_stops_stay_live() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::of(
        &lab,
        Process::start(on_slow_disk(&lab, "serve --listen 127.0.0.1:0 --set twin.segments=5")),
    );
    daemon.post("/arm", "");
    let began_s = daemon.post("/step", r#"{"mode": "tilt", "roll_deg": 0.001, "pitch_deg": 0}"#)["clock_s"]
        .as_f64()
        .unwrap();
    lab.write("stall", "");
    let status = daemon
        .await_status("the stall to bite", |status| status["clock_s"].as_f64().unwrap() > began_s + 1.0);
    assert_eq!(status["state"], "running");
    daemon.post("/control/release", "");
    daemon.await_status("the stop", |status| status["state"] == "idle");
    assert_eq!(daemon.post("/emergency-stop", "")["state"], "faulted");
    fs::remove_file(lab.path("stall")).unwrap();
    assert_eq!(daemon.await_rest()["faults"][0]["name"], "emergency_stop");
}
