use proptest::prelude::*;

use super::*;
use crate::signals::Tilt;

const DRIVES: &str = r#"
profile = "leadshine-rs"
port = "/dev/ttyUSB0"
roll = { unit = 1, arm_m = 0.15, counts_per_m = 2e6 }
pitch = { unit = 2, arm_m = 0.15, counts_per_m = 2e6 }
"#;

fn bench(drives: &str) -> Bench {
    Bench { drives: Some(toml::from_str(drives).unwrap()), ..Bench::reference() }
}

#[test]
fn the_bus_budget_matches_the_arithmetic_of_the_wire() {
    // At 115200 baud a move takes 6.36 ms and a read of both positions 5.32 ms, gaps included.
    assert!((bus_period_s(&bench(DRIVES)) - 0.01805).abs() < 1e-5);
    // The AZ answers after 5.5 ms. At 9600 baud 8E1, 17 bytes take 19.48 ms, and it needs a gap of 5 ms.
    let az = bench(&format!("{}baud = 9600", DRIVES.replace("leadshine-rs", "oriental-az")));
    assert!((DevicePlan::new(&az, None).unwrap().buses[0].transaction_s(17) - 0.02998).abs() < 1e-5);
    let with_spool = bench(&format!("{DRIVES}spool = {{ unit = 3, counts_per_m = 1e6 }}"));
    assert!(bus_period_s(&with_spool) > 0.0240);
    assert_eq!(bus_period_s(&Bench::reference()), 0.0);
}

#[test]
fn a_profile_in_a_file_has_the_budget_of_its_own_registers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.toml");
    let period_s = |profile: &str| bus_period_s(&bench(&DRIVES.replace("leadshine-rs", profile)));
    assert_eq!(period_s(path.to_str().unwrap()), period_s("oriental-az"));
    std::fs::write(&path, crate::settings::BuiltIn::DRIVES.text("leadshine-rs").unwrap()).unwrap();
    assert_eq!(period_s(path.to_str().unwrap()), period_s("leadshine-rs"));
}

#[test]
fn legs_anywhere_lift_the_plane_of_the_table() {
    let drives =
        DRIVES.replacen("arm_m = 0.15", "at_m = [0.2, 0.1]", 1).replace("arm_m = 0.15", "at_m = [0.2, -0.1]");
    let legs = Legs::new(&bench(&drives)).unwrap().unwrap();
    // tan 1° = 0.0174551. Pitch lowers both; roll lifts the one at +y.
    for (tilt_deg, expected_mm) in [([0.0, 1.0], [-3.49102, -3.49102]), ([1.0, 0.0], [1.74551, -1.74551])] {
        let extensions_m = legs.extensions_m(Tilt::from_degrees(tilt_deg));
        assert!(
            (0..2).all(|leg| (extensions_m[leg] * 1e3 - expected_mm[leg]).abs() < 1e-4),
            "{extensions_m:?}"
        );
    }
}

#[test]
fn an_incomplete_or_impossible_section_is_refused_by_key() {
    for (right, wrong, key) in [
        ("port = \"/dev/ttyUSB0\"", "", "drives.port"),
        ("leadshine-rs", "leadshine", "drives.profile"),
        ("unit = 2", "unit = 1", "drives.pitch.unit"),
        ("unit = 2", "unit = 2, baud = 9600", "drives.baud"),
        ("unit = 2", "unit = 2, travel_m = [-0.001, 0.01]", "drives.pitch.travel_m"),
        ("2, arm_m = 0.15", "2, at_m = [0, 0.3]", "drives.pitch.at_m"),
        ("2e6", "0", "drives.roll.counts_per_m"),
        // That is 23,562 rpm, which fits the register and not the motor.
        ("2e6", "1e8", "table.max_rate_deg_s"),
        ("unit = 2", "unit = 248", "drives.pitch.unit"),
        ("unit = 2", "unit = 0", "drives.pitch.unit"),
    ] {
        assert_eq!(DevicePlan::new(&bench(&DRIVES.replace(right, wrong)), None).unwrap_err().key, key);
    }
}

#[test]
fn any_unit_id_will_do_on_modbus_tcp() {
    let drives = DRIVES.replace("port = \"/dev/ttyUSB0\"", "address = '127.0.0.1'");
    let drives = drives.replace("unit = 1", "unit = 0").replace("unit = 2", "unit = 255");
    DevicePlan::new(&bench(&drives), None).unwrap();
    let through_a_serial_server = bench(&format!("{drives}rtu_over_tcp = true"));
    assert_eq!(DevicePlan::new(&through_a_serial_server, None).unwrap_err().key, "drives.roll.unit");
}

#[test]
fn the_cameras_frame_is_mirrored_scaled_turned_and_shifted_in_that_order() {
    let mut camera = Bench::reference().camera;
    (camera.protocol, camera.listen) =
        (Some(crate::settings::CameraProtocol::Json), Some("127.0.0.1:1".into()));
    (camera.mirror, camera.scale) = (Some(true), Some(2.0));
    (camera.rotation_deg, camera.offset_m) = (Some(90.0), Some([10.0, 20.0]));
    let pose =
        CameraPlan::new(&camera).unwrap().unwrap().frame.to_bench(CameraPose::planar(1.0, 2.0, 0.5)).unwrap();
    assert!((pose.x_m - 14.0).hypot(pose.y_m - 22.0) < 1e-12);
    assert!((pose.yaw_rad - (90_f64.to_radians() - 0.5)).abs() < 1e-12);
}

proptest! {
    #![proptest_config(crate::testing::seeded(1024))]

    #[test]
    fn no_command_gets_past_the_tilt_limit(roll_rad in prop::num::f64::ANY, pitch_rad in prop_oneof![prop::num::f64::ANY, -1.0..1.0]) {
        let legs = Legs::new(&bench(DRIVES)).unwrap().unwrap();
        let sent = legs.tilt(legs.safe_extensions_m(Tilt { roll_rad, pitch_rad }));
        prop_assert!(sent.magnitude_rad() <= 2_f64.to_radians() + 1e-12);
    }
}
