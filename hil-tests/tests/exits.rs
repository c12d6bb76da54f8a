//! Every way of ending a run that can be caught leaves a level table and a finished recording.

use std::io::{Write, pipe};
use std::process::Command;

use hil_tests::{Finished, Lab, Process, Signal, Table, binary, real_time, wait_until};
use rustix::fs::{OFlags, fcntl_setfl};

/// The table never rests, and the run never ends by itself.
const SWAY: &str = r#"
duration_s = 600

[[step]]
mode = "position"
target_m = [-0.03, 0.0]
amplitude_m = [0.02, 0.0]
frequency_hz = 0.3
"#;

const RUN: [&str; 6] = ["run", "sway.toml", "--plant", "emulator", "--out", "run"];

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("sway.toml", SWAY);
    lab
}

/// What is on disk so far.
fn recorded_s(lab: &Lab) -> f64 {
    let export = lab.run(["export", "run", "--csv", "-"]);
    let times_s = (export.code == Some(0)).then(|| Table::parse(&export.stdout).column("t_s"));
    times_s.and_then(|times_s| times_s.last().copied()).unwrap_or(0.0)
}

fn wait_until_tilted(lab: &Lab, run: &mut Process) {
    run.wait_until("the table to tilt", |_| recorded_s(lab) > 0.1);
}

#[track_caller]
fn assert_stopped_safely(lab: &Lab, outcome: &str) {
    assert_eq!(lab.summary("run")["outcome"], outcome);
    let export = lab.run(["export", "run", "--csv", "-"]).expect_code(0);
    assert!(!export.stderr.contains("cut"), "{}", export.stderr);
    let table = Table::parse(&export.stdout);
    assert!(table.column("pitch_deg").iter().any(|pitch_deg| pitch_deg.abs() > 0.05));
    assert!(table.last("pitch_deg").abs() < 0.01 && table.last("pitch_cmd_deg") == 0.0);
}

fn interrupt(lab: &Lab, signals: &[Signal]) -> Finished {
    let mut run = lab.start(RUN);
    wait_until_tilted(lab, &mut run);
    for (index, signal) in signals.iter().enumerate() {
        run.signal(*signal);
        run.wait_until("the signal to be logged", |run| run.stderr().matches("SIG").count() > index);
    }
    run.wait()
}

#[test]
fn signals_end_in_a_safe_stop_however_many_come() {
    let _turn = real_time();
    for signals in [&[Signal::INT, Signal::INT, Signal::TERM][..], &[Signal::HUP, Signal::TSTP]] {
        let lab = lab();
        interrupt(&lab, signals).expect_code(130).expect_log(&["the safe stop is under way"]);
        assert_stopped_safely(&lab, "aborted");
    }
}

#[test]
fn a_signal_ends_a_run_in_lockstep_too() {
    let lab = lab();
    let mut run = lab.start(["run", "sway.toml", "--out", "run", "--set", "duration_s=600000"]);
    run.wait_until("the recording to grow", |_| {
        lab.path("run/run.mcap").metadata().is_ok_and(|file| file.len() > 500_000)
    });
    run.stop().expect_code(130);
    assert_stopped_safely(&lab, "aborted");
}

#[test]
fn a_closed_standard_output_ends_in_a_safe_stop_though_nothing_is_written_to_it() {
    let (_turn, lab) = (real_time(), lab());
    let (reader, writer) = pipe().unwrap();
    let mut run = Process::start_with(lab.command(RUN), |command| command.stdout(writer));
    wait_until_tilted(&lab, &mut run);
    drop(reader);
    run.wait().expect_code(130);
    assert_stopped_safely(&lab, "aborted");
}

#[test]
fn a_blocked_standard_error_holds_nothing_up() {
    let (_turn, lab) = (real_time(), lab());
    let (_unread, mut writer) = pipe().unwrap();
    fcntl_setfl(&writer, OFlags::NONBLOCK).unwrap();
    while writer.write(b".").is_ok() {}
    fcntl_setfl(&writer, OFlags::empty()).unwrap();
    let mut run = Process::start_with(lab.command(RUN), |command| command.stderr(writer));
    wait_until_tilted(&lab, &mut run);
    run.stop().expect_code(130);
    assert_stopped_safely(&lab, "aborted");
}

#[test]
fn a_killed_run_has_its_data_on_disk() {
    let (_turn, lab) = (real_time(), lab());
    let mut run = lab.start(RUN);
    wait_until_tilted(&lab, &mut run);
    let seen_s = recorded_s(&lab);
    run.signal(Signal::KILL);
    assert_eq!(run.wait().code, None);
    lab.run(["export", "run", "--csv", "-"]).expect_code(0).expect_log(&["cut"]);
    assert!(recorded_s(&lab) >= seen_s);
}

#[test]
fn a_disk_that_fills_stops_the_run_and_what_was_written_opens() {
    let (_turn, lab) = (real_time(), lab());
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"ulimit -f 300 && exec "$@""#, "sh"])
        .arg(binary())
        .args(RUN)
        .current_dir(lab.path(""));
    Process::start(limited).wait().expect_code(3).expect_log(&["cannot write", "run.mcap"]);
    assert_eq!(lab.summary("run")["faults"][0]["name"], "recorder_failed");
    assert!(recorded_s(&lab) > 0.0);
}

#[test]
fn a_fault_on_hardware_stays_latched_on_disk_until_a_reset() {
    let (_turn, lab) = (real_time(), lab());
    let _bench = lab.emulate("bench", &[]);
    let run = |out, more: &[&str]| {
        let common = ["run", "sway.toml", "--plant", "hardware", "--bench", "bench/bench.toml", "--out", out];
        lab.run([&common[..], more].concat())
    };
    run(
        "faulted",
        &[
            "--set",
            "limits.speed_m_s=0.02",
            "--set",
            "step=[{mode = 'tilt', roll_deg = 0, pitch_deg = -0.3}]",
        ],
    )
    .expect_code(3);
    assert_eq!(lab.summary("faulted")["faults"][0]["name"], "over_speed");

    let retry = run("retry", &["--set", "duration_s=0.1"]).expect_code(3);
    assert!(
        retry.stdout.contains("over_speed") && retry.stdout.contains("tiptilt reset"),
        "{}",
        retry.stdout
    );
    assert_eq!(lab.summary("retry")["reason"], "safety_fault");
    assert_eq!(lab.summary("retry")["timing"]["cycles"], 0);

    lab.run(["reset", "--bench", "bench/bench.toml"]).expect_code(0);
    run("after-reset", &["--set", "duration_s=0.1"]).expect_code(0);
}

#[test]
fn a_bench_is_driven_by_one_process_and_a_stop_that_it_does_not_acknowledge_is_a_fault() {
    let (_turn, lab) = (real_time(), lab());
    let mut bench = lab.emulate("bench", &[]);
    let on_hardware =
        |out| ["run", "sway.toml", "--plant", "hardware", "--bench", "bench/bench.toml", "--out", out];
    let mut first = lab.start(on_hardware("run"));
    wait_until_tilted(&lab, &mut first);
    lab.run(on_hardware("second")).expect_code(3);
    assert_eq!(lab.summary("second")["reason"], "bench_busy");

    bench.signal(Signal::KILL);
    wait_until("the bench to die", || !bench.is_running());
    first.stop().expect_code(3).expect_log(&["THE TABLE MAY NOT BE LEVEL"]);
    assert_eq!(lab.summary("run")["outcome"], "fault");
}
