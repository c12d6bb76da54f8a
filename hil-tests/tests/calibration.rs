//! The commissioning guide, followed on an emulated bench that its file does not describe.

use std::io::{PipeWriter, Write};

use hil_tests::{Finished, Lab, Process, real_time};
use serde_json::Value;

const BENCH: &str = "lab/bench.toml";

/// An emulated bench, and the person beside it.
struct Operator {
    emulator: Process,
    hands: PipeWriter,
    lab: Lab,
}

impl Operator {
    fn at_bench(settings: &[&str]) -> Self {
        let lab = Lab::new();
        let settings = ["twin.segments=8"].iter().chain(settings).flat_map(|setting| ["--set", setting]);
        let command = lab.command(["emulate", "--dir", "lab", "--stdin"].into_iter().chain(settings));
        let (input, hands) = std::io::pipe().unwrap();
        let mut emulator = Process::start_with(command, |command| command.stdin(input));
        emulator.wait_until("the bench file", |_| lab.path(BENCH).exists());
        Self { emulator, hands, lab }
    }

    fn act(&mut self, action: &str) {
        let before = self.emulator.stdout();
        writeln!(self.hands, "{action}").unwrap();
        self.emulator.wait_until(action, |emulator| emulator.stdout() == format!("{before}ok\n"));
    }

    fn start(&self, line: &str) -> Process {
        self.lab.start(line.split(' ').chain(["--bench", BENCH]))
    }

    fn run(&self, line: &str) -> Finished {
        self.start(line).wait()
    }

    /// Does the first action beforehand, and each of the others at its prompt.
    fn calibrate(&mut self, line: &str, actions: &[&str]) -> Finished {
        actions.iter().take(1).for_each(|action| self.act(action));
        let mut calibration = self.start(&format!("calibrate {line} --yes --json"));
        for (number, action) in (1..).zip(actions).skip(1) {
            calibration.wait_for_log(&format!("{number}/"));
            self.act(action);
        }
        calibration.wait()
    }
}

#[track_caller]
fn assert_near(result: &Value, key: &str, expected: &[f64], tolerance: f64) {
    let new =
        &result["changes"].as_array().unwrap().iter().find(|change| change["key"] == key).unwrap()["new"];
    for (index, expected) in expected.iter().enumerate() {
        let found = new.get(index).unwrap_or(new).as_f64().unwrap();
        assert!((found - expected).abs() <= tolerance, "{key} should be {expected}: {result:#}");
    }
}

#[test]
#[ignore = "over a minute of real time"]
fn a_bench_with_everything_wrong_is_calibrated_and_then_passes() {
    let _turn = real_time();
    let mut operator = Operator::at_bench(&[
        "twin.drives.roll.counts_per_m=-2e6",
        "twin.camera.rotation_deg=90",
        "twin.camera.offset_m=[0.4, -0.25]",
        "load_cell.unit='counts'",
        "twin.load_cell.scale=1e-5",
        "twin.load_cell.tare=81234",
        "twin.table.level_offset_deg=[0.06, -0.08]",
        "twin.tether.length_m=1.15",
    ]);
    let annotated = operator.lab.read(BENCH).replace("[camera]\n", "# Over the door\n[camera]\n");
    operator.lab.write(BENCH, annotated.replace('\n', "\r\n"));
    operator.run("run position-lqr --plant hardware").expect_code(2).expect_log(&["calibrate load-cell"]);

    let cell = operator.calibrate("load-cell --mass-g 20 --mass-g 50", &["hang 0", "hang 20", "hang 50"]);
    let cell = cell.expect_code(0).json();
    assert_near(&cell, "load_cell.scale", &[1e-5], 5e-8);
    assert_near(&cell, "load_cell.tare", &[81_234.0], 100.0);
    operator.act("hang 0");

    let corners = ["place -0.2825 -0.1675", "place -0.2825 0.1675", "place 0 0.1675", "place 0 -0.1675"];
    let camera = operator.calibrate("camera", &corners).expect_code(0).json();
    assert_near(&camera, "camera.rotation_deg", &[90.0], 0.05);
    assert_near(&camera, "camera.offset_m", &[0.4, -0.25], 5e-4);

    let legs = operator.calibrate("legs", &["release"]).expect_code(0).json();
    assert_near(&legs, "drives.roll.counts_per_m", &[-2e6], 0.0);
    assert_eq!(legs["changes"].as_array().unwrap().len(), 1, "{legs}");
    let level = operator.calibrate("level --seconds 3", &[]).expect_code(0).json();
    assert_near(&level, "table.level_offset_deg", &[0.06, -0.08], 0.005);
    let tether = operator.calibrate("tether --search-mm 15", &[]).expect_code(0).json();
    assert_near(&tether, "tether.length_m", &[1.15], 0.001);

    let saved = operator.lab.read(BENCH);
    assert!(saved.contains("# Over the door\r\n[camera]\r\n") && !saved.replace("\r\n", "").contains('\n'));
    operator.run("run position-lqr --plant hardware").expect_code(0);
    operator.run("run tension --plant hardware").expect_code(0);
}

#[test]
fn what_is_refused_changes_nothing_and_a_tare_lets_a_restarted_cell_back_in() {
    let _turn = real_time();
    let mut operator = Operator::at_bench(&["twin.load_cell.tare=0.05"]);
    let before = operator.lab.read(BENCH);
    operator.run("calibrate legs").expect_code(2).expect_log(&["no terminal", "--yes"]);
    operator.run("calibrate load-cell --yes").expect_code(2).expect_log(&["--mass-g", "--tare-only"]);
    operator
        .run("calibrate camera -y --point 0,0 --point 0.1,0 --point -0.1,0")
        .expect_code(2)
        .expect_log(&["in a line"]);
    operator
        .run("calibrate load-cell -y --mass-g 20 --wait-s 1")
        .expect_code(1)
        .expect_log(&["did not change"]);
    let misplaced = ["place 0 0", "place 0.1 0", "place 0 0.13"];
    let camera = operator.calibrate("camera --point 0,0 --point 0.1,0 --point 0,0.1", &misplaced);
    camera.expect_code(1).expect_log(&["misses the points"]);

    operator.lab.write("lab/bench.state.toml", "format = 1\nfaults = []\nspoilt_tare = 0.0\n");
    assert_eq!(
        operator.calibrate("load-cell --tare-only --dry-run", &[]).expect_code(0).json()["saved"],
        false
    );
    assert_eq!(operator.lab.read(BENCH), before);
    operator.run("calibrate level --yes").expect_code(2).expect_log(&["needs a new tare"]);

    let tare = operator.calibrate("load-cell --tare-only", &[]).expect_code(0).json();
    assert_near(&tare, "load_cell.tare", &[0.05], 0.001);
    assert!(!operator.lab.read("lab/bench.state.toml").contains("spoilt_tare"));
}
