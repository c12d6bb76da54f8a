//! Each fault has its name and its response, and a single bad sample has neither.

use super::rig::Run;
use crate::controller::scenario::Ending;
use crate::signals::{Blocker, Event, Fault, Signal};

const END: f64 = f64::INFINITY;

fn injected(scenario: &str, fault: &str) -> Run {
    Run::of(scenario, &[&format!("fault=[{{{fault}}}]")], 1)
}

#[test]
fn each_failure_raises_its_own_fault_in_time() {
    let during_a_move = [
        ("kind='silence', device='camera'", Fault::PoseStale, 0.25),
        ("kind='repeat', device='camera'", Fault::PoseStale, 0.25),
        ("kind='freeze', device='camera'", Fault::PoseFrozen, 0.27),
        ("kind='lose', device='camera'", Fault::PoseLost, 0.27),
        ("kind='offset', device='camera', amount=0.05", Fault::PoseJump, 0.1),
        ("kind='silence', device='load_cell'", Fault::LoadCellStale, 0.3),
        ("kind='overload', device='load_cell'", Fault::LoadCellOverload, 0.1),
        ("kind='not_finite', device='load_cell'", Fault::LoadCellNotFinite, 0.1),
        ("kind='restart', device='load_cell'", Fault::LoadCellRestarted, 0.3),
        ("kind='offset', device='load_cell', amount=2.5", Fault::OverTension, 0.1),
        ("kind='snag'", Fault::NotFollowingTilt, 1.0),
        ("kind='alarm', device='roll'", Fault::DriveAlarm, 0.05),
        ("kind='silence', device='pitch'", Fault::DriveSilent, 0.45),
        ("kind='restart', device='roll'", Fault::DriveRestarted, 0.45),
        ("kind='disable', device='roll'", Fault::DriveDisabled, 0.05),
        ("kind='refuse_status', device='roll'", Fault::DriveSilent, 0.45),
        ("kind='stall', device='pitch'", Fault::FollowingError, 1.0),
        ("kind='emergency_stop'", Fault::EmergencyStop, 0.03),
        ("kind='air_loss'", Fault::AirPressureLow, 0.03),
        ("kind='silence', device='inputs'", Fault::InputsSilent, 0.45),
        ("kind='diverge'", Fault::TwinDiverged, 0.03),
    ];
    for (injection, expected, within_s) in during_a_move {
        let faults = injected("position-lqr", &format!("at_s=0.6, {injection}")).faults();
        assert!(
            faults.first().is_some_and(|(t_s, fault)| *fault == expected && *t_s <= 0.6 + within_s),
            "{injection}: {faults:?}"
        );
    }
}

#[test]
fn a_frozen_sensor_is_named_although_it_rounds_or_nothing_changes() {
    let pixels = ["twin.camera.resolution_m=0.001", "twin.camera.noise_m=0"];
    for (scenario, settings, device, at_s, expected, within_s) in [
        // A camera that has never moved may have large pixels, so the floater must first go 10 mm.
        ("position-lqr", &pixels[..], "camera", 0.0, Fault::PoseFrozen, 0.9),
        ("position-lqr", &pixels, "camera", 0.3, Fault::PoseFrozen, 0.4),
        ("position-lqr", &pixels, "camera", 1.0, Fault::PoseFrozen, 0.3),
        ("tension", &[], "load_cell", 14.0, Fault::LoadCellFrozen, 0.6),
        ("tension", &[], "load_cell", 1.0, Fault::LoadCellFrozen, 0.6),
    ] {
        let freeze = format!("fault=[{{at_s={at_s}, kind='freeze', device='{device}'}}]");
        let faults = Run::of(scenario, &[settings, &[&freeze]].concat(), 1).faults();
        let is_in_time = |(t_s, fault): &(f64, Fault)| *fault == expected && *t_s <= at_s + within_s;
        assert!(faults.first().is_some_and(is_in_time), "{freeze}: {faults:?}");
    }
    for scenario in ["position-lqr", "position-pid", "tension", "slow-table"] {
        Run::of(scenario, &[&pixels[..], &["twin.load_cell.resolution_n=0.003"]].concat(), 1).completed();
    }
}

#[test]
fn a_change_of_one_pixel_is_not_taken_for_a_push() {
    for resolution_m in [0.0007, 0.001, 0.0015, 0.002] {
        let rounding = format!("twin.camera.resolution_m={resolution_m}");
        let settings = [&rounding, "twin.camera.noise_m=0", "duration_s=60"];
        let run = Run::of("position-pid", &settings, 1).completed();
        let (_, fastest_m_s) = run.range(Signal::Speed, 15.0, END);
        assert!(fastest_m_s < 0.01, "{rounding}: a floater at rest seems to move at {fastest_m_s} m/s");
    }
}

#[test]
fn faults_of_the_floater_and_the_tether_are_named() {
    let cases: [(&str, &[&str], Fault); 9] = [
        ("tension", &["fault=[{at_s=14, kind='cut_tether'}]"], Fault::TetherBroken),
        (
            "tension",
            &[
                "duration_s=30",
                "fault=[{at_s=14, kind='freeze', device='load_cell'}]",
                "step=[{mode='tension', tension_n=0.08}, {at_s=15, mode='tension', tension_n=0.2}]",
            ],
            Fault::LoadCellFrozen,
        ),
        (
            "position-lqr",
            &["fault=[{at_s=0.5, kind='offset', device='load_cell', amount=0.1}]"],
            Fault::UnexpectedTension,
        ),
        ("tension", &["twin.tether.attached=false"], Fault::TetherNotFound),
        ("position-lqr", &["fault=[{at_s=0, kind='reverse', device='pitch'}]"], Fault::NotFollowingTilt),
        (
            "position-lqr",
            &["limits.speed_m_s=0.05", "fault=[{at_s=0.2, kind='push', amount=-0.1}]"],
            Fault::OverSpeed,
        ),
        (
            "deploy",
            &["fault=[{at_s=14, kind='stall', device='spool'}]", "step[1].mode='tension'"],
            Fault::FollowingError,
        ),
        ("deploy", &["spool.capacity_m=1.0"], Fault::SpoolAtEnd),
        ("taut-ring", &["start.position_m=[-0.2, 0]", "step[0].pitch_deg=1.5"], Fault::SnapAhead),
    ];
    for (scenario, overrides, expected) in cases {
        let run = Run::of(scenario, overrides, 1);
        assert_eq!(
            run.faults().first().map(|(_, fault)| *fault),
            Some(expected),
            "{overrides:?}: {:?}",
            run.faults()
        );
        run.assert_within(Signal::TrueTension, [0.0, END], [0.0, 2.0]);
    }
}

#[test]
fn a_runaway_tilt_is_stopped_short_of_the_rail_at_any_lag() {
    for (lag_s, tilt_deg) in [(0.0, 2.0), (0.2, 2.0), (0.2, 0.1), (0.7, 1.0), (2.0, 1.0), (2.0, 0.3)] {
        let scenario = format!(
            "duration_s = 12\ntable.lag_s = {lag_s}\nstep = [{{mode = 'tilt', roll_deg = {tilt_deg}}}]"
        );
        let run = Run::of(&scenario, &[], 1);
        println!("{scenario}");
        assert_eq!(run.faults().iter().map(|(_, fault)| *fault).collect::<Vec<_>>(), [Fault::RailAhead]);
        let (nearest_m, _) = run.range(Signal::TrueY, 0.0, END);
        assert!((-0.1675..-0.14).contains(&nearest_m), "it came to {nearest_m} m");
    }
}

#[test]
fn one_bad_sample_is_counted_and_ridden_through() {
    for injection in [
        "kind='spike', device='camera', amount=0.3",
        "kind='spike', device='camera', amount=0.008",
        "kind='spike', device='load_cell', amount=82000",
        "kind='spike', device='load_cell', amount=0.3",
        "kind='not_finite', device='load_cell', duration_s=0.013",
        "kind='overload', device='load_cell', duration_s=0.013",
        "kind='lose', device='camera', duration_s=0.05",
        "kind='late_reply', device='roll', amount=0.07",
    ] {
        println!("{injection}");
        let run = injected("tension", &format!("at_s=14, {injection}")).completed();
        run.assert_within(Signal::TrueTension, [13.0, 18.0], [0.076, 0.084]);
        assert!(run.range(Signal::Rejected, 14.5, 15.0).0 > run.range(Signal::Rejected, 13.0, 13.9).1);
    }
}

#[test]
fn what_is_odd_but_harmless_trips_nothing() {
    let cases: [(&str, &[&str]); 10] = [
        ("tension", &["fault=[{at_s=0.3, kind='offset', device='load_cell', amount=0.02, duration_s=0.1}]"]),
        ("tension", &["fault=[{at_s=3, kind='offset', device='load_cell', amount=0.02, duration_s=0.1}]"]),
        ("tension", &["limits.tension_n=0.15"]),
        ("tension", &["floater.mass_kg=5", "step[0].tension_n=1.2"]),
        ("tension", &["table.max_rate_deg_s=2"]),
        ("position-lqr", &["table.max_rate_deg_s=2"]),
        ("position-lqr", &["twin.load_cell.noise_n=0.008"]),
        ("position-lqr", &["twin.table.level_offset_deg=[0.2, 0.2]"]),
        ("position-lqr", &["fault=[{at_s=6, kind='noise', device='camera', amount=0.002, duration_s=0.1}]"]),
        ("slow-table", &["start.position_m=[0.12, -0.15]", "step[0].target_m=[-0.26, 0.15]"]),
    ];
    for (scenario, overrides) in cases {
        for seed in 1..=5 {
            println!("{scenario} {overrides:?}, seed {seed}");
            Run::of(scenario, overrides, seed).completed();
        }
    }
}

#[test]
fn a_camera_noisier_than_described_trips_nothing() {
    let run = Run::of("position-lqr", &["twin.camera.noise_m=0.001"], 1).completed();
    run.assert_within(Signal::TrueX, [4.0, 8.0], [-0.205, -0.195]);
}

#[test]
fn a_stop_leaves_the_floater_at_rest_and_the_table_level() {
    let cases: [(&str, &[&str]); 9] = [
        ("position-lqr", &["duration_s=1"]),
        ("position-lqr", &["fault=[{at_s=1, kind='silence', device='load_cell'}]"]),
        ("tension", &[]),
        ("tension", &["fault=[{at_s=14, kind='silence', device='load_cell'}]"]),
        (
            "deploy",
            &[
                "duration_s=15",
                "step=[{mode='tension', tension_n=0.05}, {at_s=12, length_m=1, spool_speed_rpm=1}]",
                "check=[]",
            ],
        ),
        ("orbit", &[]),
        ("position-lqr", &["fault=[{at_s=0.5, kind='offset', device='load_cell', amount=0.5}]"]),
        ("position-lqr", &["fault=[{at_s=0.5, kind='offset', device='load_cell', amount=0.03}]"]),
        ("position-lqr", &["duration_s=1.5", "table.max_rate_deg_s=2"]),
    ];
    for (scenario, overrides) in cases {
        let mut run = Run::of(scenario, overrides, 1);
        assert!(run.events.iter().any(|(_, event)| *event == Event::Stopped { level: true }));
        // Long enough for the table to follow its legs.
        (0..40).for_each(|_| drop(run.rig.tick(&[])));
        let speed_m_s = run.rig.truth().velocity_m_s.norm();
        assert!(speed_m_s < 0.002, "{scenario} {overrides:?} coasts at {speed_m_s} m/s");
        assert_eq!([run.rig.last.row[Signal::Roll], run.rig.last.row[Signal::Pitch]], [0.0; 2]);
    }
}

#[test]
fn without_a_pose_the_table_is_level_within_half_a_second() {
    let run = injected("position-lqr", "at_s=0.3, kind='silence', device='camera'");
    assert!(
        run.rows.last().is_some_and(|row| row[Signal::Time] < 0.8
            && row[Signal::Roll] == 0.0
            && row[Signal::Pitch] == 0.0)
    );
}

#[test]
fn a_floater_resting_on_a_rail_trips_nothing() {
    let scenario = "duration_s = 5\nstart = {position_m = [0, -0.1675], roll_deg = 0.5}\nstep = [{mode = 'tilt', roll_deg = 0.5}]";
    for seed in 1..=5 {
        Run::of(scenario, &[], seed).completed();
    }
}

#[test]
fn arming_is_refused_when_the_load_cell_contradicts_the_pose() {
    let run = Run::of("tension", &["twin.load_cell.bias_n=0.05"], 1);
    assert!(matches!(run.ending, Ending::NeverArmed(Blocker::LoadCellZero { .. })), "{:?}", run.ending);
    assert!(run.rows.is_empty());
}
