//! `jog`, `home`, `level` and `reset` against the emulator.

use hil_tests::{Finished, Lab, Signal, Table, real_time, repository, wait_until};

const BENCH: [&str; 2] = ["--bench", "bench/bench.toml"];
const HOLD: &str = "duration_s = 600\n[[step]]\nat_s = 0\nmode = \"tilt\"\npitch_deg = 0.02\nroll_deg = 0\n";

fn tiptilt(lab: &Lab, arguments: &[&str]) -> Finished {
    lab.run([arguments, &BENCH].concat())
}

fn await_pitch(lab: &Lab, pitch_deg: f64) {
    wait_until("the pitch", || {
        let text = lab.read("bench/truth.csv");
        let truth = Table::parse(&text[..text.rfind('\n').unwrap_or(0)]);
        truth.row_count() > 0 && (truth.last("pitch_deg") - pitch_deg).abs() < 1e-3
    });
}

#[test]
fn legs_are_jogged_homed_and_lose_their_zero_in_a_power_cut() {
    let (_turn, lab) = (real_time(), Lab::new());
    let settings = ["--set", "drives.zero_is_level=false", "--set", "start.pitch_deg=0.381966"];
    let emulator = lab.emulate("bench", &settings);
    tiptilt(&lab, &["level"]).expect_code(3).expect_log(&["no zero", "tiptilt home"]);
    // 0.5 mm on an arm of 150 mm is 0.190985°.
    tiptilt(&lab, &["jog", "pitch", "--by-mm", "-0.5"]).expect_code(0);
    await_pitch(&lab, 0.190_985);
    assert_eq!(tiptilt(&lab, &["home", "--json"]).expect_code(0).json()["pitch"]["zero_counts"], 1000);
    tiptilt(&lab, &["jog", "pitch", "--by-mm", "0.5"]).expect_code(0);
    await_pitch(&lab, 0.381_966);
    tiptilt(&lab, &["jog", "pitch", "--by-mm", "50"]).expect_code(2).expect_log(&["at most 10"]);
    tiptilt(&lab, &["level"]).expect_code(0);
    await_pitch(&lab, 0.190_985);

    emulator.stop().expect_code(130);
    std::fs::remove_file(lab.path("bench/bench.toml")).unwrap();
    let _emulator = lab.emulate("bench", &settings[..2]);
    tiptilt(&lab, &["level"]).expect_code(3).expect_log(&["pitch did not", "restarted"]);
    await_pitch(&lab, 0.0);
}

#[test]
fn level_works_with_a_latched_fault_but_not_with_an_emergency_stop() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &["--set", "start.pitch_deg=1"]);
    lab.write("bench/bench.state.toml", "format = 1\nfaults = [\"emergency_stop\"]\n");
    tiptilt(&lab, &["level"]).expect_code(3).expect_log(&["latched"]);
    assert_eq!(tiptilt(&lab, &["reset", "--json"]).expect_code(0).json()["cleared"][0], "emergency_stop");
    let pressed = ["--set", "drives.inputs.emergency_stop.normally_closed=false"];
    tiptilt(&lab, &[&["level"], &pressed[..]].concat()).expect_code(3).expect_log(&["is active"]);
    await_pitch(&lab, 1.0);

    lab.write("bench/bench.state.toml", "format = 1\nfaults = [\"pose_stale\"]\n");
    tiptilt(&lab, &["level"]).expect_code(0);
    await_pitch(&lab, 0.0);
    assert!(lab.read("bench/bench.state.toml").contains("pose_stale"));
}

#[test]
fn a_bench_has_one_driver_until_that_is_killed() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &["--set", "drives.link='rtu'"]);
    lab.write("hold.toml", HOLD);
    lab.write("copy.toml", lab.read("bench/bench.toml"));
    let mut run =
        lab.start([&["run", "hold.toml", "--plant", "hardware", "--out", "run"], &BENCH[..]].concat());
    run.wait_for_log("time zero");
    await_pitch(&lab, 0.02);
    lab.run(["level", "--bench", "copy.toml"]).expect_code(3).expect_log(&["busy"]);
    run.signal(Signal::KILL);
    run.wait();
    tiptilt(&lab, &["level"]).expect_code(0);
    await_pitch(&lab, 0.0);
}

#[test]
fn the_written_bench_hides_how_the_twin_differs() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &["--set", "twin.drives.pitch.counts_per_m=-2e6"]);
    assert!(!lab.read("bench/bench.toml").contains("-2000000"));
    tiptilt(&lab, &["jog", "pitch", "--by-mm", "0.5"]).expect_code(0);
    await_pitch(&lab, -0.190_985);

    lab.write("real/bench.toml", "# A real bench\n");
    lab.run(["emulate", "--dir", "real"]).expect_code(2).expect_log(&["would be lost"]);
}

#[test]
fn swapped_words_halt_the_first_move_and_are_named() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &[]);
    let profile = std::fs::read_to_string(repository().join("configs/drives/leadshine-rs.toml")).unwrap();
    lab.write("bench/swapped.toml", format!("read_order = 'low_first'\n{profile}"));
    let swapped = |arguments: &[&str]| {
        tiptilt(&lab, &[arguments, &["--set", "drives.profile='swapped.toml'"]].concat())
    };
    for arguments in [&["jog", "pitch", "--by-mm", "5"][..], &["jog", "pitch", "--by-mm", "5"], &["home"]] {
        swapped(arguments).expect_code(3).expect_log(&["read_order"]);
    }
    let run = swapped(&["run", "position-lqr", "--plant", "hardware", "--json"]).expect_code(3).json();
    assert_eq!(run["faults"][0]["name"], "drive_misread");
    swapped(&["level"]).expect_code(3).expect_log(&["did not confirm", "read_order"]);
    await_pitch(&lab, 0.0);
}

#[test]
fn a_run_levels_the_table_when_its_bus_returns() {
    let (_turn, lab) = (real_time(), Lab::new());
    let outage = |leg| format!("{{ at_s = 0.5, kind = 'silence', device = '{leg}', duration_s = 3 }}");
    let outages = format!("fault = [{}, {}]", outage("roll"), outage("pitch"));
    lab.write("outage.toml", format!("{outages}\n{HOLD}").replace("0.02", "0.1"));
    let run = lab.run(["run", "outage.toml", "--plant", "emulator", "--json"]).expect_code(3).json();
    assert_eq!(run["faults"][0]["name"], "drive_silent");
    assert!(!run.to_string().contains("not confirmed"), "{run}");
}

#[test]
fn a_camera_that_falls_behind_is_named_with_its_delay() {
    let (_turn, lab) = (real_time(), Lab::new());
    let lag = "fault=[{at_s=0.5, kind='delay', device='camera', amount=0.1}]";
    let run =
        lab.run(["run", "position-lqr", "--plant", "emulator", "--set", lag, "--json"]).expect_code(3).json();
    assert_eq!(run["faults"][0]["name"], "pose_late");
    assert!(run["message"].as_str().unwrap().contains("delay has grown by 0."), "{run}");
}
