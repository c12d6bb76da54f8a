//! The daemon, over HTTP and through the commands that use it.

use hil_tests::{Daemon, Lab, real_time, repository};
use serde_json::{Value, json};

fn folder_of(status: &Value) -> String {
    format!("runs/{}", status["last_run"]["name"].as_str().unwrap())
}

#[test]
fn an_operator_s_session_is_recorded_and_replays_exactly() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &["--split-mb", "0.1", "--set", "twin.load_cell.noise_n=0.0005"]);
    let tare_n = daemon.ctl("tare --json").expect_code(0).json()["tare_n"].as_f64().unwrap();
    assert!(tare_n != 0.0 && tare_n.abs() < 0.001, "{tare_n}");
    daemon.ctl("arm").expect_code(0);
    daemon.ctl("position -0.03 0.01").expect_code(0);
    daemon.ctl("gains --position-pid 500 0 0.1").expect_code(2).expect_log(&["position_pid", "unstable"]);
    let gains = daemon.ctl("gains --lqr 2000 200 140 --json").expect_code(0).json()["gains"].take();
    assert_eq!((&gains["lqr"]["q"][0], &gains["chosen"]), (&json!(2000.0), &json!(["lqr"])));
    daemon.ctl("note <b>halfway</b>").expect_code(0);
    daemon.await_status("the floater", |status| status["signals"]["true_x_m"].as_f64().unwrap() < -0.025);
    assert_ne!(daemon.post("/stop", "")["state"], "running");

    let status = daemon.await_rest();
    let run = folder_of(&status);
    assert_eq!((&status["state"], &lab.summary(&run)["outcome"]), (&json!("idle"), &json!("pass")));
    assert!(lab.path(&run).join("run.0002.mcap").exists());
    assert!(lab.read(format!("{run}/report.html")).contains("&lt;b&gt;halfway"));
    lab.run(["replay", &run]).expect_code(0);
}

#[test]
fn a_bad_request_gets_its_reason_and_changes_nothing() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &[]);
    lab.write("private/run.mcap", "");
    std::os::unix::fs::symlink(lab.path("private"), lab.path("runs/link")).unwrap();
    let baseline = json!({"name": "x", "toml": "duration_s = 1\n[[check]]\nsignal = 'x_m'\nmax = 1\nbaseline = '../private'"});
    for (route, body, code, reason) in [
        ("POST /arm", "{", 400, "not JSON"),
        ("POST /arm", r#"{"now": true}"#, 422, "now"),
        ("POST /arm", &" ".repeat(66_000), 413, "64 KiB"),
        ("GET /arm", "", 405, "method"),
        ("POST /step", r#"{"mode": "position", "target": [0, 0]}"#, 422, "target_m"),
        ("POST /step", r#"{"mode": "position", "target_m": [3, 0]}"#, 422, "target_m"),
        ("POST /step", r#"{"mode": "tilt", "roll_deg": 9, "pitch_deg": 0}"#, 422, "_deg"),
        ("POST /step", r#"{"mode": "level"}"#, 409, "not armed"),
        ("POST /gains", r#"{"lqr": {"r": [0, 0]}}"#, 422, "lqr.r"),
        ("POST /inject", r#"{"kind": "silence"}"#, 422, "needs a device"),
        ("POST /plant", r#"{"plant": "hardware"}"#, 409, "drives"),
        ("POST /scenario", r#"{"name": "../private"}"#, 422, "no built-in"),
        ("POST /scenario", r#"{"name": "orbit", "set": ["limits.speed_m_s=9"]}"#, 422, "widens"),
        ("POST /scenario", &baseline.to_string(), 422, "runs folder"),
        ("GET /runs/..%2Fprivate/run.mcap", "", 404, "no such run"),
        ("GET /runs/link/run.mcap", "", 404, "no such run"),
        ("POST /recover", r#"{"run": "../private"}"#, 404, "no such run"),
        ("POST /compare", r#"{"a": "link"}"#, 404, "no such run"),
        ("POST /compare", r#"{"a": "link", "b": "link"}"#, 422, "itself"),
        ("POST /gains", r#"{"redesign": ["pid"]}"#, 422, "position_pid"),
    ] {
        let (answered, answer) = daemon.send(route, "", body);
        let message = answer["error"]["message"].as_str().unwrap_or_default();
        assert!(answered == code && message.contains(reason), "{route} {body:.80}: {answered} {answer}");
    }
    for header in
        ["Origin: http://example.org", "Origin: null", "Host: example.org", "Sec-Fetch-Site: same-site"]
    {
        assert_eq!(daemon.send("POST /arm", &format!("{header}\r\n"), "").0, 403, "{header}");
    }
    let status = daemon.status();
    assert_eq!(json!([status["state"], status["control"], status["runs_started"]]), json!(["idle", null, 0]));
}

#[test]
fn the_description_and_the_manual_have_the_same_routes_and_each_answers() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &["--min-free-mb", "99999999999"]);
    let description = daemon.send("GET /openapi.json", "", "").1;
    let mut described: Vec<_> = (description["paths"].as_object().unwrap().iter())
        .map(|(path, item)| format!("{} {}", if item["get"].is_null() { "POST" } else { "GET" }, &path[7..]))
        .collect();
    let manual = std::fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let rows = manual.lines().filter(|line| line.starts_with("| `GET /") || line.starts_with("| `POST /"));
    let mut listed: Vec<_> = rows.map(|row| row.split('`').nth(1).unwrap()).collect();
    described.sort();
    listed.sort();
    assert_eq!(described, listed);
    for (path, is_required) in
        [("step", true), ("note", true), ("compare", true), ("gains", false), ("control", false)]
    {
        let body = &description["paths"][format!("/api/v1/{path}")]["post"]["requestBody"];
        assert_eq!(body["required"] == true, is_required, "{path}");
    }

    daemon.ctl("arm").expect_code(3).expect_log(&["the disk is nearly full"]);
    for route in listed.into_iter().filter(|route| !route.contains('{')) {
        assert!(![404, 405].contains(&daemon.send(route, "", "").0), "{route}");
    }
}

#[test]
fn the_status_lists_injected_failures_for_as_long_as_they_act() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &[]);
    let listed = |status: Value| -> Vec<String> {
        status["injections"]
            .as_array()
            .unwrap()
            .iter()
            .map(|active| active["text"].as_str().unwrap().into())
            .collect()
    };
    for plant in ["twin", "emulator"] {
        assert!(listed(daemon.post("/plant", &json!({"plant": plant}).to_string())).is_empty());
        daemon.post("/inject", r#"{"kind": "spike", "device": "load_cell", "amount": 0.001}"#);
        daemon.post("/inject", r#"{"kind": "alarm", "device": "roll"}"#);
        daemon.post("/inject", r#"{"kind": "cut_tether", "duration_s": 0.001}"#);
        let status = daemon.post("/inject", r#"{"kind": "silence", "device": "spool"}"#);
        assert_eq!(listed(status), ["alarm on roll", "cut_tether", "silence on spool"]);
        let is_stale = |status: &Value| status["stale_signals"].to_string().contains("length_m");
        daemon.await_status("the length to go stale", is_stale);
        assert_eq!(daemon.send("POST /inject/end", "", r#"{"kind": "cut_tether"}"#).0, 409);
        daemon.ctl("--client anonymous end-injection silence spool").expect_code(0);
        daemon.await_status("the spool to answer", |status| !is_stale(status));
        assert_eq!(listed(daemon.post("/reset", "")), ["cut_tether"]);
    }
}

#[test]
fn a_token_is_needed_off_loopback_and_checked_wherever_there_is_one() {
    let (lab, _turn) = (Lab::new(), real_time());
    lab.run(["serve", "--listen", "0.0.0.0:0"]).expect_code(2).expect_log(&["needs a token"]);
    lab.write("token", "\u{feff}0123456789abcdef\r\n");
    let daemon = Daemon::start(&lab, &["--token-file", "token"]);
    assert_eq!(daemon.send("POST /arm", "Authorization: Bearer 0123456789abcde\r\n", "").0, 401);
    assert_eq!(daemon.send("GET /status?token=0123456789abcdef", "", "").0, 200);
    daemon.ctl("status").expect_code(2).expect_log(&["token"]);
    daemon.ctl("watch --count 1 --token-file token").expect_code(0);
}

#[test]
fn one_client_has_control_and_a_manual_tilt_ends_with_it() {
    let (lab, _turn) = (Lab::new(), real_time());
    let daemon = Daemon::start(&lab, &[]);
    let socket = daemon.start_ctl("--client ada watch");
    daemon.ctl("--client ada arm").expect_code(0);
    daemon.await_status("her socket", |status| status["control"]["connected"] == true);
    daemon.ctl("--client ada tilt 0.001 0").expect_code(0);
    daemon.ctl("position 0 0").expect_code(3).expect_log(&["ada has control"]);
    assert_eq!(daemon.status()["mode"], "tilt");
    drop(socket);
    let status = daemon.await_rest();
    assert_eq!(json!([status["state"], status["control"]]), json!(["idle", null]));

    daemon.ctl("--client ada arm").expect_code(0);
    assert_eq!(daemon.post("/emergency-stop", "")["faults"][0]["name"], "emergency_stop");
    daemon.ctl("--client ada arm").expect_code(3).expect_log(&["emergency_stop is latched"]);
    assert_eq!(daemon.ctl("--client ada reset --json").expect_code(0).json()["state"], "idle");
}

#[test]
fn commands_go_through_the_daemon_that_holds_their_bench() {
    let (lab, _turn) = (Lab::new(), real_time());
    let _emulator = lab.emulate("lab", &["--set", "twin.segments=5"]);
    let daemon = Daemon::start(&lab, &["--bench", "lab/bench.toml"]);
    let on_bench = |words: &str| lab.start(words.split(' ').chain(["--bench", "lab/bench.toml"]));
    lab.write("short.toml", "duration_s = 0.3\n[[step]]\nmode = 'position'\ntarget_m = [0.001, 0]\n");
    assert_eq!(daemon.post("/plant", r#"{"plant": "hardware"}"#)["plant"], "hardware");
    daemon.post("/arm", "");
    daemon.await_status("the shadow twin", |status| status["shadow"]["x_m"].is_number());
    on_bench("run short.toml --plant hardware --out busy").wait().expect_code(3);
    assert_eq!(lab.summary("busy")["reason"], "bench_busy");

    daemon.post("/emergency-stop", "");
    daemon.await_rest();
    assert!(lab.read("lab/bench.state.toml").contains("emergency_stop"));
    on_bench("level").wait().expect_code(3).expect_log(&["emergency stop"]);
    daemon.post("/control/release", "");
    assert_eq!(on_bench("reset --json").wait().expect_code(0).json()["cleared"], json!(["emergency_stop"]));
    assert!(!lab.read("lab/bench.state.toml").contains("emergency_stop"));
    on_bench("level").wait().expect_code(0);

    daemon.post("/control", "");
    let mut run = on_bench("run short.toml --plant hardware --out copy --wait 100");
    run.wait_for_log("going through the daemon");
    daemon.post("/control/release", "");
    run.wait().expect_code(0);
    assert_eq!(lab.summary("copy"), lab.summary(folder_of(&daemon.status())));
    assert_eq!(lab.summary("copy")["plant"], "hardware");

    let bench = lab.read("lab/bench.toml");
    lab.write("lab/bench.toml", bench.replace("max_tilt_deg = 2.0", "max_tilt_deg = 0.5"));
    on_bench("run short.toml --plant hardware").wait().expect_code(2).expect_log(&["restart the daemon"]);
    lab.write("lab/bench.toml", bench + "# A comment changes nothing.\n");

    daemon.post("/arm", "");
    let status = daemon.post("/step", r#"{"mode": "tilt", "roll_deg": 0.02, "pitch_deg": 0}"#);
    daemon.await_status("the tilt", |status| status["signals"]["roll_deg"].as_f64().unwrap() > 0.015);
    daemon.process.stop().expect_code(130);
    let run = format!("runs/{}", status["recording"].as_str().unwrap());
    assert_eq!(lab.summary(&run)["outcome"], "aborted");
    assert!(lab.export(&run).last("roll_deg").abs() < 0.005);
    assert!(!lab.path("lab/bench.daemon").exists());
}
