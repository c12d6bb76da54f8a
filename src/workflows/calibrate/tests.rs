use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::plants::hardware::plan::Legs;
use crate::session::runtime::{CycleTiming, Interrupts, Sink};
use crate::session::{Environment, Folder, Options};
use crate::settings;
use crate::settings::{Bench, Loaded, Sources};
use crate::signals::{Device, Entry, Injection, InjectionKind, Plant, PlantKind, Signal, Vec2};

const LEGS: [&str; 2] =
    ["drives.roll={arm_m=0.15, counts_per_m=2e6}", "drives.pitch={arm_m=0.15, counts_per_m=2e6}"];

fn twin(overrides: &[&str]) -> Loaded {
    let overrides =
        [&["twin.segments=8"], &LEGS[..], overrides].concat().into_iter().map(String::from).collect();
    settings::load(&Sources { overrides, ..Sources::default() }, PlantKind::Twin).unwrap()
}

#[derive(Default)]
struct Peaks {
    tension_n: f64,
    tilt_deg: f64,
}

impl Sink for Peaks {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        if let Entry::Tick(tick) = entry {
            self.tension_n = self.tension_n.max(tick.row[Signal::TrueTension]);
            self.tilt_deg =
                self.tilt_deg.max(tick.row[Signal::RollCommand].hypot(tick.row[Signal::PitchCommand]));
        }
    }
}

fn perform(
    procedure: &dyn Procedure,
    loaded: &Loaded,
    reversed: &[Device],
) -> (Result<Calibration, String>, Peaks) {
    let (folder, peaks) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Peaks::default())));
    let reversed = reversed.to_vec();
    let reverse_legs = move |mut plant: Box<dyn Plant>| {
        for &leg in &reversed {
            let kind = InjectionKind::Reverse;
            plant.inject(&Injection { kind, device: Some(leg), duration_s: None, amount: 0.0 });
        }
        plant
    };
    let environment = Environment {
        watcher: Some(peaks.clone()),
        wrapper: Some(Arc::new(reverse_legs)),
        ..Environment::new(&Interrupts::default())
    };
    let trial = Trial::new(procedure, loaded, Options::default()).unwrap();
    let calibration = in_words(trial.perform(Folder::Under(folder.path().into()), &environment));
    (calibration, std::mem::take(&mut peaks.lock().unwrap()))
}

fn in_words<T>(result: Result<T, CalibrationError>) -> Result<T, String> {
    result.map_err(|error| match error {
        CalibrationError::Implausible(why) => why.to_string(),
        CalibrationError::Silent(_, why) | CalibrationError::FloaterUnseen(why) => why,

        CalibrationError::Session(error) => error.to_string(),
        CalibrationError::Unfinished(run) => format!("{} {:?}", run.summary, run.summary.faults),
    })
}

fn new_value(calibration: &Calibration, key: &str) -> Value {
    calibration.changes.iter().find(|change| change.key == key).unwrap().new.clone()
}

fn number(calibration: &Calibration, key: &str) -> f64 {
    new_value(calibration, key).as_f64().unwrap()
}

fn pair(calibration: &Calibration, key: &str) -> Vec2 {
    serde_json::from_value::<[f64; 2]>(new_value(calibration, key)).unwrap().into()
}

fn test_legs(overrides: &[&str], reversed: &[Device]) -> (Result<Calibration, String>, Peaks) {
    let loaded = twin(overrides);
    let bench = &loaded.settings.bench;
    perform(&LegTest::new(bench, &Legs::new(bench).unwrap().unwrap(), 0.4), &loaded, reversed)
}

#[test]
fn reversed_legs_are_found_wherever_the_floater_has_drifted_to() {
    let benches: [&[&str]; 6] = [
        &[],
        &["twin.table.level_offset_deg=[0.07, -0.07]"],
        &["twin.table.level_offset_deg=[0.1, -0.1]", "start.position_m=[-0.2825, -0.1675]"],
        &["twin.table.level_offset_deg=[0, 0.1]", "start.position_m=[0.16, 0]"],
        &["twin.table.level_offset_deg=[-0.1, 0.1]", "start.position_m=[0.1478, 0.1675]"],
        &["twin.table.level_offset_deg=[0.05, 0.05]", "table.lag_s=0.8"],
    ];
    for (index, overrides) in benches.into_iter().enumerate() {
        for reversed in
            [[&[][..], &[Device::Roll, Device::Pitch]], [&[Device::Roll], &[Device::Pitch]]][index % 2]
        {
            let (calibration, peaks) = test_legs(overrides, reversed);
            let calibration = calibration.unwrap_or_else(|why| panic!("{overrides:?} {reversed:?}: {why}"));
            let changes: Vec<_> =
                calibration.changes.iter().map(|change| (change.key.clone(), change.new.clone())).collect();
            let expected = reversed.iter().map(|leg| (format!("drives.{leg}.counts_per_m"), json!(-2e6)));
            assert_eq!(changes, expected.collect::<Vec<_>>(), "{overrides:?}");
            for gain in ["roll_gain", "pitch_gain"].map(|name| calibration.figures[name].as_f64().unwrap()) {
                assert!((gain.abs() - 1.0).abs() < 0.15, "{overrides:?}: {gain}");
            }
            assert!(peaks.tilt_deg < 0.401, "something braked, with {}°", peaks.tilt_deg);
        }
    }
}

#[test]
fn the_gain_matrix_is_saved_even_with_a_reversed_leg_and_a_wrong_lag() {
    let overrides = ["twin.table.gain=[[1.0, 0.1], [-0.05, 0.82]]", "twin.table.lag_s=0.25"];
    let calibration = test_legs(&overrides, &[Device::Pitch]).0.unwrap();
    let gain: [[f64; 2]; 2] = serde_json::from_value(new_value(&calibration, "table.gain")).unwrap();
    let errors =
        gain.as_flattened().iter().zip([1.0, 0.1, -0.05, 0.82]).map(|(found, truth)| (found - truth).abs());
    assert!(errors.fold(0.0, f64::max) < 0.01, "{gain:?}");
}

#[test]
fn the_lag_is_measured_before_the_legs_are_known() {
    let measure = |overrides: &[&str]| {
        let loaded = twin(overrides);
        let bench = &loaded.settings.bench;
        let pulses = LegTest::new(bench, &Legs::new(bench).unwrap().unwrap(), 0.4);
        perform(&LagTest { pulses, old_s: 0.2 }, &loaded, &[Device::Roll]).0
    };
    for lag_s in [0.1, 0.6] {
        let calibration =
            measure(&[&format!("twin.table.lag_s={lag_s}"), "twin.table.level_offset_deg=[0.05, -0.05]"]);
        assert!((number(&calibration.unwrap(), "table.lag_s") - lag_s).abs() < 0.02, "{lag_s}");
    }
    assert!(measure(&[]).unwrap().changes.is_empty());
    assert!(measure(&["twin.floater.friction=0.3"]).unwrap_err().contains("check the air"));
}

#[test]
fn the_top_is_mapped_through_other_defects_and_a_flat_one_is_left_alone() {
    let map = |overrides: &[&str]| {
        let loaded = twin(overrides);
        perform(&FlatnessTour::new(&loaded.settings.bench), &loaded, &[]).0.unwrap()
    };
    let shape = "twin.table.flatness={dish_m=5e-5, saddle_m=[0, 3e-5], cubic_m=[8e-5, 0, 0, 0]}";
    let calibration = map(&[shape, "twin.table.gain=[[0.9, 0], [0, 0.9]]", "twin.floater.drag_per_s=0.05"]);
    let top = &calibration.figures["flatness"];
    for (found, truth) in [(&top["dish_m"], 5e-5), (&top["saddle_m"][1], 3e-5), (&top["cubic_m"][0], 8e-5)] {
        assert!((found.as_f64().unwrap() / truth - 1.0).abs() < 0.25, "{top}");
    }
    assert!(map(&[]).changes.is_empty());
}

#[test]
fn a_floater_without_air_tells_nothing_of_the_legs() {
    assert!(test_legs(&["twin.floater.friction=0.3"], &[]).0.unwrap_err().contains("check the air"));
}

#[test]
fn level_is_found_from_a_corner_and_on_top_of_an_old_offset() {
    let loaded = twin(&[
        "table.level_offset_deg=[0.3, 0.1]",
        "twin.table.level_offset_deg=[0.4, -0.05]",
        "start.position_m=[-0.2825, -0.1675]",
    ]);
    let calibration = perform(&LevelHold::new(&loaded.settings.bench, None, 8.0), &loaded, &[]).0.unwrap();
    let error_deg = (pair(&calibration, "table.level_offset_deg") - Vec2::new(0.4, -0.05)).norm();
    assert!(error_deg < 0.002, "{calibration:?}");
}

#[test]
fn the_tether_is_met_gently_though_the_file_is_centimetres_off() {
    for (length_m, anchor_m) in [(1.12, [-1.0, 0.0]), (1.2, [-1.0, 0.03]), (1.36, [-1.2, -0.02])] {
        let loaded = twin(&[
            &format!("twin.tether.length_m={length_m}"),
            &format!("twin.tether.anchor_m={anchor_m:?}"),
        ]);
        let (calibration, peaks) =
            perform(&TetherSweep::new(&loaded.settings.bench, 0.05).unwrap(), &loaded, &[]);
        let calibration = calibration.unwrap();
        assert!(peaks.tension_n < 0.2, "{} N", peaks.tension_n);
        let (found_m, found_anchor_m) =
            (number(&calibration, "tether.length_m"), pair(&calibration, "tether.anchor_m"));
        let end_x_m = |length_m: f64, [x_m, y_m]: [f64; 2]| x_m + (length_m.powi(2) - y_m.powi(2)).sqrt();
        assert!(
            (end_x_m(found_m, found_anchor_m.into()) - end_x_m(length_m, anchor_m)).abs() < 2e-4,
            "{calibration:?}"
        );
        assert!((found_anchor_m.y - anchor_m[1]).abs() < 0.002, "{calibration:?}");
        assert!(
            (found_anchor_m.x - anchor_m[0]).abs() < if anchor_m[0] == -1.0 { 1e-9 } else { 0.03 },
            "{calibration:?}"
        );
    }
}

#[test]
fn a_tether_that_is_not_there_ends_in_a_fault() {
    let loaded = twin(&["twin.tether.attached=false"]);
    let why = perform(&TetherSweep::new(&loaded.settings.bench, 0.02).unwrap(), &loaded, &[]).0.unwrap_err();
    assert!(why.contains("tether_not_found"), "{why}");
}

fn fit_cell(counts: &[(f64, f64)]) -> Result<Calibration, String> {
    let steady = |counts: f64| SteadyReading { value: Vec2::x() * counts, spread: 100.0 };
    let loaded: Vec<_> = counts.iter().map(|&(mass_g, counts)| (mass_g, steady(counts))).collect();
    in_words(load_cell::fit(&Bench::reference().load_cell, true, steady(81_234.0), &loaded))
}

#[test]
fn the_span_follows_from_the_weight_of_a_gram() {
    let calibration = fit_cell(&[(20.0, 61_234.0), (50.0, 31_234.0)]).unwrap();
    assert_eq!(number(&calibration, "load_cell.tare"), 81_234.0);
    assert_eq!(number(&calibration, "load_cell.scale"), -9.806_65e-6);
    assert!(fit_cell(&[(20.0, 61_234.0), (50.0, 41_234.0)]).unwrap_err().contains("straight line"));
    assert!(fit_cell(&[(20.0, 81_234.0)]).is_err());
    assert!(fit_cell(&[(20.0, 82_234.0)]).unwrap_err().contains("scatter"));
    assert!(fit_cell(&[]).unwrap_err().contains("known mass"));
}

#[test]
fn noise_is_steady_but_a_swing_a_drift_and_a_step_are_not() {
    let is_steady = |signal: fn(f64) -> f64| {
        let noise = |index: u32| f64::from(index * 7919 % 13) / 13.0;
        let samples: Vec<_> =
            (0..80).map(|index| Vec2::x() * (signal(f64::from(index) / 80.0) + noise(index))).collect();
        SteadyReading::of(&samples, 0.0).is_some()
    };
    assert!(is_steady(|_| 5e4));
    assert!(!is_steady(|t_s| 50.0 * (6.0 * t_s).sin()));
    assert!(!is_steady(|t_s| 50.0 * t_s));
    assert!(!is_steady(|t_s| if t_s > 0.98 { 500.0 } else { 0.0 }));
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn any_camera_is_recovered(
        mirror: bool, turn_deg in -179.0..179.0_f64, scale in 1e-3..0.9_f64, x_m in -3.0..3.0_f64, y_m in -3.0..3.0_f64,
    ) {
        let bench = Bench::reference();
        let points_m = camera::usual_points_m(&bench);
        let (sin, cos) = turn_deg.to_radians().sin_cos();
        let see = |point_m: &Vec2| {
            let (x, y) = (point_m.x - x_m, point_m.y - y_m);
            Vec2::new(cos * x + sin * y, (cos * y - sin * x) * if mirror { -1.0 } else { 1.0 }) / scale
        };
        let mut seen: Vec<_> = points_m.iter().map(see).collect();
        let calibration = in_words(camera::fit(&bench.camera, &seen, &points_m, 0.003)).unwrap();
        prop_assert_eq!(new_value(&calibration, "camera.mirror"), json!(mirror));
        prop_assert!((number(&calibration, "camera.rotation_deg") - turn_deg).abs() < 1e-3);
        prop_assert!((number(&calibration, "camera.scale") / scale - 1.0).abs() < 1e-5);
        prop_assert!((pair(&calibration, "camera.offset_m") - Vec2::new(x_m, y_m)).norm() < 1e-5);

        seen[2] = see(&(points_m[2] + Vec2::x() * 0.02));
        prop_assert!(camera::fit(&bench.camera, &seen, &points_m, 0.003).is_err());
    }
}

#[test]
fn a_bench_file_keeps_its_comments_layout_line_ends_link_and_mode() {
    let text = |offset: &str, counts: &str, tare: &str, tether: &str| {
        format!(
            "# Table 3, at 21 °C\ncamera = {{ protocol = \"json\"{tare} }}\n\n[table]\n\
             level_offset_deg   = [ 0,  {offset} ] # by eye\n\n# Legs\n[drives]\n\
             roll = {{ counts_per_m = {counts}, unit = 1 }} # left\n{tether}"
        )
    };
    let before = text("0.0", "2e6", "", "");
    let after = text("0.07", "-2000000.0", ", mirror = true", "\n[tether]\nanchor_m = [-1.0, 0.03]\n");
    let mut calibration = Calibration::default();
    calibration.change("table.level_offset_deg", (), [0.0, 0.07]);
    calibration.change("drives.roll.counts_per_m", (), -2e6);
    calibration.change("camera.mirror", (), true);
    calibration.change("tether.anchor_m", (), [-1.0, 0.03]);

    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for (encode, line_end) in encodings.into_iter().zip(["\n", "\r\n", "\n", "\r\n"]) {
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real.toml", "link.toml"].map(|name| folder.path().join(name));
        fs::write(&real, encode(&before)).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o660)).unwrap();
        symlink(&real, &link).unwrap();
        BenchFile::writable(&link).unwrap().save(&calibration.changes).unwrap();
        assert_eq!(settings::read_text(&real).unwrap(), after);
        assert_eq!(fs::read_to_string(&real).unwrap(), after.replace('\n', line_end));
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o660);
    }
}
