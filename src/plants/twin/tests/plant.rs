//! Time keeping and the drives.

use super::*;
use crate::signals::DriveCondition;

#[test]
fn it_is_held_at_the_start_with_everything_reporting_until_it_is_released() {
    let mut twin = Twin::new(&with_twin("sensors = 'ideal'"), &pulled_start(0.12), 1).unwrap();
    twin.actuate(&Command::tilt_to(Tilt::LEVEL));
    for clock_s in [100.0, 103.0] {
        let readings = sense(&mut twin, clock_s);
        assert_eq!(readings.pose.unwrap().value.unwrap().x_m, pulled_start(0.12).position_m[0]);
        assert_eq!(readings.pose.unwrap().at_s, clock_s);
        assert_eq!(readings.tilt.unwrap().value, Tilt::from_degrees([0.0, PULL_DEG]));
        assert_eq!(readings.length_m.unwrap().value, LENGTH_M);
        assert!(readings.drives.iter().all(|drive| drive.unwrap().value == DriveCondition::Ready));
        assert_eq!(readings.inputs.unwrap().value, Default::default());
        assert_within(0.5, "tension", loads_n(&[readings])[0], 0.12);
    }
    twin.release();
    sense(&mut twin, 103.1);
    assert!(twin.truth().unwrap().velocity_m_s.x < 0.0);
}

#[test]
fn the_cycle_period_does_not_change_the_physics() {
    let truth_at = |period_s: f64| {
        let mut twin = Twin::new(&lossless(), &pulled_start(0.12), 1).unwrap();
        twin.release();
        for cycle in 0..(2.0 / period_s) as u32 {
            sense(&mut twin, 7.0 + f64::from(cycle) * period_s);
        }
        sense(&mut twin, 9.0);
        twin.truth()
    };
    for period_s in [0.001, 0.0013, 1.0 / 60.0, 0.1, 1.5] {
        assert_eq!(truth_at(period_s), truth_at(0.01), "{period_s}");
    }
}

#[test]
fn after_a_long_stall_it_reports_the_newest_samples() {
    let mut bench = Loop::new(&lossless(), &Start::default());
    let readings = sense(&mut bench.twin, 1e6);
    assert!(readings.loads.is_full());
    for at_s in [readings.pose.unwrap().at_s, readings.loads.last().unwrap().at_s] {
        assert!((1e6 - 0.02..=1e6).contains(&at_s), "{at_s}");
    }
}

#[test]
fn legs_slew_at_their_rate_in_whole_steps_and_halt_at_once() {
    let mut bench = Loop::new(&with_twin("table.resolution_deg = 0.04"), &Start::default());
    bench.tilt_to([0.13, 2.0]);
    bench.run(0.1);
    bench.twin.actuate(&Command { legs: Motion::Halt, ..Command::default() });
    let tilt = bench.after(0.1).tilt.unwrap().value;
    assert_within(1e-6, "roll", tilt.roll_rad.to_degrees(), 0.12);
    assert_within(1.5, "pitch", tilt.pitch_rad.to_degrees(), 1.5);
}

#[test]
fn an_unknown_level_offset_moves_the_floater_while_the_legs_report_level() {
    let mut believed = with_twin("table.level_offset_deg = [0.1, 0.25]");
    believed.table.level_offset_deg = [0.1, 0.2];
    believed.tether.attached = false;
    let mut bench = Loop::new(&believed, &Start::default());
    bench.tilt_to([0.0, 0.0]);
    assert_eq!(bench.after(1.0).tilt.unwrap().value, Tilt::LEVEL);
    let expected_m_s = Vec2::new(9.81 * 0.05_f64.to_radians(), 0.0);
    assert!((bench.velocity_m_s() - expected_m_s).norm() < 1e-7);
}

#[test]
fn the_spool_accelerates_cruises_and_stops_dead_at_its_target() {
    let mut bench = Loop::new(&lossless(), &Start::default());
    bench.wind_to(1.21, 0.02);
    let mut paid_out_m = |duration_s| bench.after(duration_s).length_m.unwrap().value - LENGTH_M;
    assert_within(0.1, "at² / 2", paid_out_m(2.0), 0.02);
    assert_within(0.1, "cruising", paid_out_m(1.0), 0.04);
    assert_within(1e-9, "stopped", paid_out_m(0.6), 0.05);
}

#[test]
fn the_spool_keeps_to_its_speed_limit_and_stops_at_empty_and_full() {
    let mut believed = with_twin("spool = { capacity_m = 1.3, min_length_m = 1.1, max_accel_m_s2 = 100 }");
    believed.spool.max_speed_m_s = 0.1;
    let mut bench = Loop::new(&believed, &Start::default());
    for (target_m, duration_s, length_m) in [(5.0, 1.0, 1.26), (5.0, 1.0, 1.3), (0.0, 3.0, 1.1)] {
        bench.wind_to(target_m, 10.0);
        assert_within(0.01, "length", bench.after(duration_s).length_m.unwrap().value, length_m);
    }
}

#[test]
fn the_reported_length_is_the_believed_one() {
    let mut believed =
        with_twin("tether.length_m = 1.155\nspool = { radius_m = 0.165, helix_pitch_m = 0.022 }");
    believed.tether.damping_ratio = 0.5;
    let mut start = pulled_start(0.08);
    start.position_m[0] -= 0.005;
    let mut bench = Loop::new(&believed, &start);
    bench.wind_to(1.18, 0.005);
    assert_eq!(bench.after(8.0).length_m.unwrap().value, 1.18);
    let true_length_m = (1.0 + bench.twin.truth().unwrap().position_m.x) / (1.0 + 0.08 / RIGIDITY_N);
    assert_within(0.001, "true length", true_length_m, 1.155 + 1.1 * 0.02);
}

#[test]
fn a_command_that_is_not_finite_stops_the_drive() {
    let mut bench = Loop::new(&lossless(), &Start::default());
    bench.tilt_to([f64::NAN, f64::INFINITY]);
    bench.wind_to(2.0, f64::NAN);
    let readings = bench.after(0.5);
    assert_eq!((readings.tilt.unwrap().value, readings.length_m.unwrap().value), (Tilt::LEVEL, LENGTH_M));
}

#[test]
fn stepping_allocates_nothing_while_the_spool_adds_and_removes_nodes() {
    let mut bench = Loop::new(&Bench::reference(), &pulled_start(0.08));
    let mut clock_s = 0.0;
    for length_m in [LENGTH_M + 0.1, LENGTH_M - 0.1] {
        let allocations = allocation_counter::measure(|| {
            bench.wind_to(length_m, 0.02);
            for _ in 0..2000 {
                clock_s += 0.01;
                sense(&mut bench.twin, clock_s);
            }
        });
        assert_eq!(allocations.count_total, 0);
        assert_within(0.01, "length", sense(&mut bench.twin, clock_s).length_m.unwrap().value, length_m);
    }
}
