//! No stop is lost in the daemon, and a stop means level.

use hil_tests::{Daemon, Lab, Table, real_time, wait_until};
use serde_json::{Value, json};

fn pitch_deg(status: &Value) -> f64 {
    status["signals"]["pitch_deg"].as_f64().unwrap()
}

fn has_fault(status: &Value, name: &str) -> bool {
    status["faults"].as_array().unwrap().iter().any(|fault| fault["name"] == name)
}

fn tilt(daemon: &Daemon) {
    daemon.post("/arm", "");
    daemon.post("/step", r#"{"mode": "tilt", "roll_deg": 0, "pitch_deg": -0.2}"#);
    daemon.await_status("the tilt", |status| pitch_deg(status) < -0.19);
}

fn status_after(daemon: &Daemon, wait_s: f64) -> Value {
    let until_s = daemon.status()["clock_s"].as_f64().unwrap() + wait_s;
    daemon.await_status("time to pass", |status| status["clock_s"].as_f64().unwrap() > until_s)
}

#[test]
fn a_reset_that_waits_for_a_stop_does_not_clear_a_later_emergency_stop() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &["--set", "table.lag_s=1"]);
    daemon.post("/arm", "");
    daemon.post("/step", r#"{"mode": "position", "target_m": [-0.2, 0]}"#);
    daemon.await_status("some speed", |status| status["signals"]["speed_m_s"].as_f64().unwrap() > 0.04);
    daemon.post("/stop", "");
    daemon.post("/control/release", "");
    let reset = daemon.start_ctl("--client ada reset");
    daemon.await_status("the reset to wait", |status| status["control"]["client"] == "ada");
    assert_eq!(daemon.status()["state"], "stopping");
    daemon.post("/emergency-stop", "");
    reset.wait().expect_code(3).expect_log(&["a stop came first"]);
    assert!(has_fault(&daemon.await_rest(), "emergency_stop"));
    daemon.ctl("--client ada arm").expect_code(3).expect_log(&["emergency_stop is latched"]);
}

#[test]
fn an_emergency_stop_while_the_bus_is_down_holds_when_it_returns() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &["--plant", "emulator"]);
    tilt(&daemon);
    daemon.post("/inject", r#"{"kind": "unplug", "device": "pitch", "duration_s": 1.6}"#);
    daemon.await_status("the stop to give up", |status| status["state"] == "faulted");
    assert!(has_fault(&daemon.post("/emergency-stop", ""), "emergency_stop"));
    daemon.await_status("the bus", |status| {
        status["devices"].as_array().unwrap().iter().all(|device| device["ok"] == true)
    });
    let status = status_after(&daemon, 0.5);
    assert!(has_fault(&status, "emergency_stop") && pitch_deg(&status) < -0.19, "{status}");
}

#[test]
fn after_an_emergency_stop_and_a_reset_a_stop_or_a_signal_levels_the_table() {
    let (lab, _turn) = (Lab::new(), real_time());
    let _bench = lab.emulate("lab", &["--set", "twin.segments=5"]);
    let daemon = Daemon::start(&lab, &["--plant", "hardware", "--bench", "lab/bench.toml"]);
    let halt_on_a_tilt = || {
        tilt(&daemon);
        daemon.post("/emergency-stop", "");
        daemon.post("/stop", "");
        assert!(pitch_deg(&status_after(&daemon, 0.2)) < -0.19);
        let status = daemon.post("/reset", "");
        assert_eq!(json!([status["state"], status["level"]]), json!(["idle", false]));
        assert!(status["warnings"].to_string().contains("not level"));
    };
    halt_on_a_tilt();
    daemon.post("/stop", "");
    daemon.await_status("level", |status| status["level"] == true && status["state"] == "idle");

    halt_on_a_tilt();
    daemon.process.stop().expect_code(130);
    wait_until("the table to be level", || {
        let text = lab.read("lab/truth.csv");
        Table::parse(&text[..text.rfind('\n').unwrap()]).last("pitch_deg").abs() < 1e-3
    });
}

#[test]
fn a_tare_needs_a_fresh_pose_and_lasts_through_a_scenario() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &["--set", "twin.load_cell.bias_n=0.03"]);
    let tare_n = daemon.post("/tare", "")["tare_n"].as_f64().unwrap();
    assert!((tare_n - 0.03).abs() < 0.001, "{tare_n}");
    daemon.post("/scenario", r#"{"name": "short", "toml": "duration_s = 0.2"}"#);
    let status = daemon.await_rest();
    let (name, summary) = (status["last_run"]["name"].as_str().unwrap(), &status["last_run"]["summary"]);
    assert_eq!(
        json!([summary["outcome"], summary["tare_n"], status["tare_n"]]),
        json!(["pass", tare_n, tare_n])
    );
    assert!(lab.read(format!("runs/{name}/report.html")).contains("Tare"));

    daemon.post("/inject", r#"{"kind": "silence", "device": "camera"}"#);
    status_after(&daemon, 0.5);
    daemon.ctl("--client anonymous tare").expect_code(3).expect_log(&["camera", "may be taut"]);
}

#[test]
fn a_twin_that_cannot_keep_up_faults_its_run_and_not_the_daemon() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &[]);
    let heavy = |step_s: &str| json!({"name": "x", "toml": format!("duration_s = 9\n[twin]\nstep_s = {step_s}"), "set": ["twin.segments=1000"]});
    let (code, refusal) = daemon.send("POST /scenario", "", &heavy("1e-6").to_string());
    assert_eq!((code, &refusal["error"]["key"]), (422, &json!("twin.step_s")));

    daemon.post("/arm", "");
    daemon.post("/inject", r#"{"kind": "slow_loop", "amount": 5}"#);
    let status = daemon.await_rest();
    assert_eq!(status["last_run"]["summary"]["faults"][0]["name"], "loop_hung");
    let run = format!("runs/{}", status["last_run"]["name"].as_str().unwrap());
    assert_eq!(lab.run(["report", &run, "--json"]).expect_code(0).json()["reason"], "safety_fault");
    daemon.post("/reset", "");
    assert_eq!(daemon.post("/arm", "")["state"], "armed");
}
