//! A real bench's latches and zeros: they belong to its devices, and nothing arms where they cannot be kept.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use hil_tests::{Lab, Process, Signal, Table, binary, real_time, wait_until};

fn truth(lab: &Lab, column: &str) -> f64 {
    let text = lab.read("bench/truth.csv");
    let truth = Table::parse(&text[..text.rfind('\n').unwrap_or(0)]);
    if truth.row_count() > 0 { truth.last(column) } else { f64::NAN }
}

#[test]
fn a_copy_of_the_bench_file_has_the_same_latches_and_zeros() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator =
        lab.emulate("bench", &["--set", "drives.zero_is_level=false", "--set", "twin.segments=5"]);
    lab.write("elsewhere/copy.toml", lab.read("bench/bench.toml"));
    lab.write("short.toml", "duration_s = 0.1");
    let on = |bench: &str, words: &str| lab.run(words.split(' ').chain(["--bench", bench]));
    on("bench/bench.toml", "home").expect_code(0);
    let pressed = "level --set drives.inputs.emergency_stop.normally_closed=false";
    on("bench/bench.toml", pressed).expect_code(3);

    let refused = on("elsewhere/copy.toml", "run short.toml --plant hardware").expect_code(3);
    assert!(refused.stdout.contains("emergency_stop is latched"), "{}", refused.stdout);
    on("elsewhere/copy.toml", "jog pitch --by-mm 0.1").expect_code(3).expect_log(&["latched"]);
    on("elsewhere/copy.toml", "reset").expect_code(0);
    on("elsewhere/copy.toml", "run short.toml --plant hardware").expect_code(0);
    on("bench/bench.toml", "run short.toml --plant hardware").expect_code(0);
}

#[test]
fn nothing_arms_where_a_fault_could_not_be_latched() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &["--set", "twin.segments=5"]);
    lab.write("locked/bench.toml", lab.read("bench/bench.toml"));
    fs::set_permissions(lab.path("locked"), Permissions::from_mode(0o555)).unwrap();
    // Root would write there all the same.
    let is_root = rustix::process::geteuid().is_root();
    let mut command = Command::new(if is_root { "setpriv" } else { "env" });
    command.args(is_root.then_some("--bounding-set=-dac_override")).arg(binary()).current_dir(lab.path(""));
    command.args("run position-lqr --plant hardware --bench locked/bench.toml --out run".split(' '));
    let refused = Process::start(command).wait();
    fs::set_permissions(lab.path("locked"), Permissions::from_mode(0o755)).unwrap();
    assert!(!refused.expect_code(2).expect_log(&["bench.state.toml", "writable"]).stderr.contains("armed"));
}

#[test]
fn with_a_damaged_state_file_level_halts_the_spool_and_levels_on_the_operator_s_word() {
    let (_turn, lab) = (real_time(), Lab::new());
    let _emulator = lab.emulate("bench", &["--set", "twin.segments=5"]);
    let step = "mode = 'tilt'\npitch_deg = -0.05\nlength_m = 1.25\nspool_speed_m_s = 0.005";
    lab.write("hold.toml", format!("duration_s = 600\n[[step]]\n{step}"));
    let mut run = lab.start("run hold.toml --plant hardware --bench bench/bench.toml".split(' '));
    run.wait_until("the tilt", |_| truth(&lab, "pitch_deg") < -0.045);
    run.signal(Signal::KILL);
    run.wait();
    lab.write("bench/bench.state.toml", "");

    let level = |flags: &[&str]| lab.run([&["level", "--bench", "bench/bench.toml"], flags].concat());
    level(&[]).expect_code(3).expect_log(&["the spool is halted", "bench.state.toml", "--ignore-state"]);
    assert!(truth(&lab, "pitch_deg") < -0.045);
    level(&["--ignore-state"]).expect_code(0);
    wait_until("the table to be level", || truth(&lab, "pitch_deg").abs() < 1e-3);
    lab.run("run hold.toml --plant hardware --bench bench/bench.toml".split(' ')).expect_code(2);
}
