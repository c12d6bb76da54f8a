//! Thrusters, yaw and docking, judged by the twin's truth.

use std::net::UdpSocket;
use std::time::Duration;

use hil_tests::{Finished, Lab, Table, real_time, wait_for};

const FREE: &str = "tether.attached = false\n\
    floater.thrusters = {max_force_n = 0.1, max_torque_n_m = 0.002, lag_s = 0.05}\n";
const TURN: &str = "step = [{mode = 'position', target_m = [0, 0], yaw_deg = -170}]\nstart.yaw_deg = 100\n";

/// Runs a built-in scenario, or a text on a free floater with thrusters, into the folder `run`.
fn fly(scenario: &str, settings: &[&str]) -> (Lab, Finished) {
    let lab = Lab::new();
    lab.write("flight.toml", format!("{FREE}{scenario}"));
    let name = if scenario.contains('=') { "flight.toml" } else { scenario };
    let flags = settings.iter().flat_map(|setting| ["--set", setting]);
    let finished = lab.run(["run", name, "--out", "run", "--json"].into_iter().chain(flags));
    (lab, finished)
}

#[track_caller]
fn flown(scenario: &str, settings: &[&str]) -> Table {
    let (lab, finished) = fly(scenario, settings);
    finished.expect_code(0);
    lab.export("run")
}

#[track_caller]
fn faulted(scenario: &str, settings: &[&str], fault: &str) -> Table {
    let (lab, finished) = fly(scenario, settings);
    assert_eq!(finished.expect_code(3).json()["faults"][0]["name"], fault);
    lab.export("run")
}

fn at(run: &Table, signal: &str, t_s: f64) -> f64 {
    run.column(signal)[run.column("t_s").iter().position(|row_s| *row_s >= t_s).unwrap()]
}

fn largest(run: &Table, signal: &str) -> f64 {
    run.column(signal).into_iter().map(f64::abs).fold(0.0, f64::max)
}

#[test]
fn a_yaw_is_reached_the_short_way_and_held_on_unlike_floaters() {
    for settings in [
        &[][..],
        &["camera.yaw_noise_deg=0.3", "twin.floater.inertia_kg_m2=0.0008"],
        &["twin.floater.inertia_kg_m2=0.0003", "twin.floater.thrusters.lag_s=0.1"],
        &["floater.mass_kg=12", "floater.inertia_kg_m2=0.2", "floater.thrusters.max_torque_n_m=0.05"],
        &["loop.rate_hz=20", "camera.delay_s=0.08"],
        &["floater.panel={mass_kg=0.1, length_m=0.1, hinge_n_m_rad=0.04, damping_ratio=0.01}"],
    ] {
        let run = flown(&format!("duration_s = 16\n{TURN}"), settings);
        let past_target_deg = |t_s: f64| (at(&run, "true_yaw_deg", t_s) - 10.0).rem_euclid(360.0) - 180.0;
        assert!(
            (0..160).all(|tenth| (-91.0..15.0).contains(&past_target_deg(f64::from(tenth) / 10.0))),
            "{settings:?}"
        );
        assert!([14.0, 15.0, 16.0].iter().all(|t_s| past_target_deg(*t_s).abs() < 0.5), "{settings:?}");
    }
}

#[test]
fn a_stop_ends_a_spin_and_an_emergency_stop_only_the_thrust() {
    let spinning = "duration_s = 1\nstart.yaw_rate_deg_s = 150\nstep = [{mode = 'level'}]";
    let run = flown(spinning, &["camera.yaw_noise_deg=0.2"]);
    assert!((at(&run, "true_yaw_rate_deg_s", 1.0) - 150.0).abs() < 1.0);
    assert!(run.last("true_yaw_rate_deg_s").abs() < 2.0 && run.last("torque_cmd_n_m") == 0.0);

    let run = faulted(
        &format!("duration_s = 2\n{TURN}"),
        &["fault=[{at_s=0.2, kind='emergency_stop'}]"],
        "emergency_stop",
    );
    assert!(at(&run, "torque_cmd_n_m", 0.1) > 0.0 && run.last("torque_cmd_n_m") == 0.0);
}

#[test]
fn a_turn_is_stopped_by_the_model_alone_when_the_camera_fails() {
    for (kind, fault) in [("lose", "pose_lost"), ("freeze", "pose_frozen")] {
        let failure = format!("fault=[{{at_s=0.6, kind='{kind}', device='camera'}}]");
        let run = faulted(&format!("duration_s = 2\n{TURN}"), &[&failure], fault);
        assert!(
            at(&run, "true_yaw_rate_deg_s", 0.6) > 40.0 && run.last("true_yaw_rate_deg_s").abs() < 2.0,
            "{kind}"
        );
    }
}

#[test]
fn a_spin_that_a_stop_cannot_end_is_reported() {
    let spinning = "duration_s = 2\nstart.yaw_rate_deg_s = 90\nstep = [{mode = 'level'}]";
    let summary = fly(spinning, &["floater.thrusters.max_torque_n_m=0.00004"]).1.json();
    assert!(summary["warnings"].to_string().contains("ending the spin ran out of time"), "{summary}");
}

#[test]
fn thrusters_that_give_no_torque_are_a_fault() {
    faulted(
        &format!("duration_s = 8\n{TURN}"),
        &["twin.floater.thrusters.max_torque_n_m=0"],
        "not_following_torque",
    );
}

/// A radial burn of Δv moves the floater by −4Δv/n along the track in half an orbit.
#[test]
fn thrusters_make_a_burn_while_the_table_gives_only_the_orbit() {
    let hop = "duration_s = 14\nstart = {position_m = [0, 0.08], yaw_deg = 60, yaw_rate_deg_s = 20}\n\
        step = [{mode = 'orbit', mean_motion_rad_s = 0.5, release_after_s = 5, release_position_m = [0, 0.08]},\
        {at_s = 7, delta_v_m_s = [0.02, 0]}]";
    let run = flown(hop, &[]);
    let end_s = 7.15 + std::f64::consts::TAU;
    assert!(at(&run, "true_x_m", end_s).abs() < 0.005 && (at(&run, "true_y_m", end_s) + 0.08).abs() < 0.015);
    let forces_n = run.column("force_cmd_x_n").into_iter().zip(run.column("force_cmd_y_n"));
    let impulse_n_s: f64 = forces_n.map(|(x_n, y_n)| x_n.hypot(y_n) * 0.01).sum();
    assert!((impulse_n_s - 0.02).abs() < 1e-6, "{impulse_n_s}");
    // The same burn by tilt takes over 0.5° of pitch.
    assert!((700..740).all(|cycle| at(&run, "pitch_cmd_deg", f64::from(cycle) / 100.0).abs() < 0.1));

    let weak = flown(hop, &["twin.floater.thrusters.max_force_n=0.07"]);
    assert!(largest(&weak, "emulation_error_m") > 0.03, "the table made up for a weak burn");
}

#[test]
fn a_yaw_needs_thrusters_and_a_mode_with_feedback() {
    fly("position-lqr", &["step[0].yaw_deg=10"])
        .1
        .expect_code(2)
        .expect_log(&["yaw_deg", "floater.thrusters"]);
    fly("duration_s = 1\nstep = [{mode = 'level', yaw_deg = 5}]", &[])
        .1
        .expect_code(2)
        .expect_log(&["level mode"]);
}

#[test]
fn the_approach_docks_gently_and_stays_docked_without_winding_up() {
    for settings in [
        &[][..],
        &["twin.table.level_offset_deg=[0.05, -0.04]", "twin.table.lag_s=0.26", "camera.yaw_noise_deg=0.3"],
        &["step[1].target_m=[0.1, 0.008]", "step[0].target_m=[0.02, 0.008]"],
        &["twin.sensors='ideal'"],
    ] {
        let run = flown("dock", &[settings, &["duration_s=20"]].concat());
        let (seen, real) = (run.column("docked"), run.column("true_docked"));
        assert!(seen.iter().zip(&real).all(|(seen, real)| *seen != 1.0 || *real == 1.0), "{settings:?}");
        assert!(
            largest(&run, "true_contact_n") < 1.5 && at(&run, "pitch_cmd_deg", 20.0).abs() < 0.4,
            "{settings:?}"
        );
    }
}

#[test]
fn a_floater_that_stops_short_of_the_latch_is_not_docked() {
    let (lab, finished) = fly("dock", &["step[1].target_m=[0.082, 0]"]);
    finished.expect_code(1);
    assert_eq!(largest(&lab.export("run"), "docked"), 0.0);
}

#[test]
fn too_fast_an_approach_is_braked_before_the_dock() {
    let run = faulted(
        "dock",
        &["step=[{mode='tilt', pitch_deg=1}]", "start={position_m=[-0.2, 0], yaw_deg=0}"],
        "impact_ahead",
    );
    // Without the brake it would arrive at 0.3 m/s, and hit with 7 N.
    let touch = run.column("true_x_m").iter().position(|x_m| *x_m > 0.093);
    assert!(touch.is_none_or(|row| run.column("true_vx_m_s")[row] < 0.13));
}

#[test]
fn a_declared_body_may_be_bumped_and_pushed_but_not_rammed() {
    let bump = "duration_s = 4\nstart.position_m = [-0.2, 0]\n\
        body = [{name = 'debris', mass_kg = 20, diameter_m = 0.1, position_m = [0, 0]}]\nstep = [{mode = 'level'}]";
    flown(bump, &["start.velocity_m_s=[0.2, 0]", "duration_s=1.2"]);
    faulted(bump, &["start.velocity_m_s=[0.3, 0]"], "impact_ahead");
}

/// With the yaw held, the dock catches whatever enters its mouth: erf(25 mm / (15 mm × √2)).
#[test]
#[ignore = "2,000 runs"]
fn the_probability_of_capture_is_the_share_of_offsets_within_the_mouth() {
    let offsets = "start.position_m[1]=normal(0,0.015)";
    let sweep =
        ["sweep", "dock-capture", "--vary", offsets, "--runs", "2000", "--min-pass-rate", "0.85", "--json"];
    let results = Lab::new().run(sweep).expect_code(0).json();
    let captured = results["counts"]["pass"].as_f64().unwrap() / 2000.0;
    assert!((captured - 0.9044).abs() < 0.02, "{captured}");
}

#[test]
#[ignore = "a quarter of a minute in real time"]
fn the_approach_passes_on_both_plants_and_replays_exactly() {
    let (_turn, lab) = (real_time(), Lab::new());
    for plant in ["twin", "emulator"] {
        lab.run(["run", "dock", "--plant", plant, "--out", plant]).expect_code(0);
        assert_eq!(lab.run(["replay", plant, "--json"]).expect_code(0).json()["exact"], true);
    }
}

#[test]
fn a_pulse_expires_and_a_floater_that_does_not_answer_is_never_armed() {
    /// 100 ms of (0.25, −0.5) N, from Python's `struct` and `zlib`.
    const PULSE: &[u8] = b"TT\x01\x01\x07\0\0\0\x64\0\0\0\x80\x3e\0\0\0\xbf\0\0\0\x3b\x28\xc5\x7d\xdf";
    let (_turn, lab) = (real_time(), Lab::new());
    lab.write("free.toml", format!("{FREE}floater.mass_kg = 10\nfloater.friction = 0").replace("0.1,", "1,"));
    let _emulator = lab.emulate("lab", &["--bench", "free.toml"]);
    let bench: toml::Table = lab.read("lab/bench.toml").parse().unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    socket.send_to(PULSE, bench["floater"]["thrusters"]["address"].as_str().unwrap()).unwrap();
    let mut datagram = [0; 64];
    let length = socket.recv(&mut datagram).unwrap();
    assert_eq!(&datagram[..length], b"TT\x01\x02\x07\0\0\0\x8d\x57\x9f\x4f");

    let speed_m_s = wait_for("the floater to coast 10 mm", || {
        let text = lab.read("lab/truth.csv");
        let truth = Table::parse(&text[..=text.rfind('\n')?]);
        let (times_s, places_m) = (truth.column("t_s"), truth.column("y_m"));
        let [from, to] = [-0.002, -0.01].map(|mark_m| places_m.iter().position(|y_m| *y_m < mark_m));
        Some((places_m[to?] - places_m[from?]) / (times_s[to?] - times_s[from?]))
    });
    assert!((speed_m_s / (-0.5 * 0.1 / 10.0) - 1.0).abs() < 0.03, "{speed_m_s}");

    let probed = lab.run(["probe", "--bench", "lab/bench.toml", "--json"]).json();
    assert_eq!(probed["thrusters"]["ok"], true);
    lab.write("idle.toml", "duration_s = 1\nstep = [{mode = 'level'}]");
    let run = |address: &str| {
        let setting = format!("floater.thrusters.address='{address}'");
        lab.run(["run", "idle.toml", "--plant", "hardware", "--bench", "lab/bench.toml", "--set", &setting])
    };
    run("floater").expect_code(2).expect_log(&["floater.thrusters.address", "not an IP address"]);
    let refused = run(&socket.local_addr().unwrap().to_string()).expect_code(3);
    assert!(refused.stdout.contains("thrusters_silent"), "{}", refused.stdout);
    assert_eq!((socket.recv(&mut datagram).unwrap(), &datagram[10..22]), (26, &[0; 12][..]));
}
