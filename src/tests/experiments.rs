//! The experiments that the bench exists for, over seeds and wrong descriptions.

use super::rig::{ON_THE_TWIN, Run, load};
use crate::controller::scenario::Ending;
use crate::session::Conditions;
use crate::signals::{Event, Signal};

const END: f64 = f64::INFINITY;

fn assert_holds_tension(overrides: &[&str], seed: u64) {
    println!("{overrides:?}, seed {seed}");
    let run = Run::of("tension", overrides, seed).completed();
    run.assert_within(Signal::Tension, [0.0, END], [-0.01, 0.13]);
    run.assert_within(Signal::TensionFiltered, [13.0, 18.0], [0.076, 0.084]);
    run.assert_within(Signal::TrueY, [13.0, 18.0], [-0.002, 0.002]);
}

#[test]
fn tension_holds_for_twenty_seeds() {
    (1..=20).for_each(|seed| assert_holds_tension(&[], seed));
}

#[test]
fn tension_holds_on_a_bench_that_differs_from_its_file() {
    let differences = [
        "twin.tether.youngs_modulus_pa=3.84e9",
        "twin.tether.youngs_modulus_pa=5.76e9",
        "twin.floater.mass_kg=0.9",
        "twin.floater.mass_kg=1.1",
        "twin.tether.length_m=1.155",
        "twin.tether.length_m=1.165",
        "twin.table.level_offset_deg=[0.05, 0.05]",
        "twin.table.level_offset_deg=[-0.05, -0.05]",
        "start.position_m=[0, 0.03]",
    ];
    for seed in 1..=3 {
        differences.iter().for_each(|difference| assert_holds_tension(&[difference], seed));
        assert_holds_tension(&[0, 3, 5, 7, 8].map(|index| differences[index]), seed);
        assert_holds_tension(&[1, 2, 4, 6, 8].map(|index| differences[index]), seed);
    }
}

#[test]
fn a_heavy_floater_settles_on_a_stiff_tether() {
    for (mass_kg, material, tension_n) in
        [(12.0, "kevlar", 0.08), (2.0, "zylon", 0.3), (16.0, "cotton", 0.04)]
    {
        let scenario = format!(
            "duration_s = 60\nfloater.mass_kg = {mass_kg}\ntether.material = '{material}'\ntwin.segments = 8\n\
             step = [{{mode = 'tension', tension_n = {tension_n}}}]"
        );
        let run = Run::of(&scenario, &[], 1).completed();
        run.assert_within(Signal::TrueTension, [50.0, 60.0], [0.9 * tension_n, 1.1 * tension_n]);
    }
}

#[test]
fn a_slow_loop_brakes_in_time() {
    for (rate_hz, lag_s) in [(10, 0.2), (10, 0.8), (20, 0.04), (30, 0.06)] {
        let scenario = format!(
            "duration_s = 9\nloop.rate_hz = {rate_hz}\ntable.lag_s = {lag_s}\nstep = [{{mode = 'tilt', pitch_deg = -1.7}}]"
        );
        Run::of(&scenario, &[], 1).assert_within(Signal::TrueX, [0.0, END], [-0.282, 0.001]);
    }
}

#[test]
fn a_floater_at_the_origin_stays_there_for_a_whole_orbit() {
    let scenario =
        "duration_s = 11.2\ntether.attached = false\nstep = [{mode = 'orbit', mean_motion_rad_s = 0.565}]";
    (1..=20).for_each(|seed| {
        Run::of(scenario, &[], seed).completed().assert_within(Signal::TrueY, [0.0, 11.2], [-0.02, 0.02])
    });
}

#[test]
fn deployment_keeps_the_tension_and_stops_at_its_lengths() {
    for seed in 1..=20 {
        let run = Run::of("deploy", &[], seed).completed();
        run.assert_within(Signal::TensionFiltered, [11.0, 32.0], [0.025, 0.08]);
        run.assert_within(Signal::Length, [20.0, 22.0], [0.999, 1.001]);
        run.assert_within(Signal::Length, [31.0, END], [0.919, 0.921]);
    }
}

#[test]
fn paying_out_waits_while_the_tether_is_slack() {
    let run = Run::of("deploy", &["step[1].at_s=0"], 1).completed();
    let (contact_s, _) = run.events.iter().find(|(_, event)| *event == Event::TetherContact).unwrap();
    run.assert_within(Signal::Length, [0.0, *contact_s], [0.9199, 0.9201]);
    run.assert_within(Signal::Length, [20.0, 22.0], [0.999, 1.001]);
}

#[test]
fn a_target_beyond_the_tether_is_followed_out_as_the_spool_turns() {
    let step = "step=[{mode='position', target_m=[0.25, 0], length_m=1.3, spool_speed_m_s=0.0157}]";
    let run = Run::of("position-lqr", &["duration_s=14", step], 1).completed();
    run.assert_within(Signal::TrueTension, [0.0, END], [0.0, 0.005]);
    run.assert_within(Signal::PositionError, [12.0, END], [0.0, 0.002]);
}

#[test]
fn a_slow_table_takes_up_the_slack_gently_from_the_far_end() {
    let run = Run::of("published-tension", &["start.position_m=[-0.28, 0]"], 1).completed();
    run.assert_within(Signal::TrueTension, [0.0, END], [0.0, 0.13]);
}

#[test]
fn the_median_orbit_stays_within_ten_millimetres() {
    let worst_m = |seed| Run::of("orbit", &[], seed).completed().range(Signal::PositionError, 6.0, 17.2).1;
    let mut errors_m: Vec<f64> = (1..=20).map(worst_m).collect();
    errors_m.sort_by(f64::total_cmp);
    println!("{errors_m:.4?}");
    assert!(errors_m[10] < 0.010 && errors_m[19] < 0.035);
}

/// A controller that tracked the reference would undo the push; an orbit must not.
#[test]
fn a_push_after_the_release_changes_the_orbit_as_the_equations_say() {
    let run = Run::of("orbit", &["fault=[{at_s=8, kind='push', amount=0.005}]"], 1).completed();
    // A radial kick v moves the floater 4v/n along the track in half an orbit.
    let half_orbit_s = 8.0 + std::f64::consts::PI / 0.565;
    run.assert_within(Signal::PositionError, [half_orbit_s - 0.1, half_orbit_s + 0.1], [0.028, 0.043]);
}

#[test]
fn moves_settle_in_time_even_with_mass_and_level_errors() {
    let wrong = ["twin.floater.mass_kg=1.1", "twin.table.level_offset_deg=[0.05, -0.05]"];
    for seed in 1..=10 {
        for (scenario, overrides, from_s) in [
            ("position-lqr", &[][..], 4.0),
            ("position-lqr", &wrong, 4.0),
            ("position-pid", &[], 7.0),
            ("slow-table", &[], 8.0),
        ] {
            println!("{scenario} {overrides:?}, seed {seed}");
            Run::of(scenario, overrides, seed).completed().assert_within(
                Signal::PositionError,
                [from_s, END],
                [0.0, 0.005],
            );
        }
    }
}

#[test]
fn a_move_settles_at_every_loop_rate() {
    for rate in ["loop.rate_hz=10", "loop.rate_hz=33", "loop.rate_hz=1000"] {
        Run::of("position-lqr", &[rate], 1).completed().assert_within(
            Signal::PositionError,
            [4.0, END],
            [0.0, 0.005],
        );
    }
}

#[test]
fn a_move_from_corner_to_corner_trips_nothing_at_any_lag() {
    for lag in ["0", "0.05", "0.2", "0.6", "2"] {
        for controller in ["lqr", "pid"] {
            println!("{controller} at a lag of {lag} s");
            let scenario = format!(
                "duration_s = 45\ntable.lag_s = {lag}\ntether.attached = false\nstart.position_m = [0.26, 0.15]\n\
                 step = [{{mode = 'position', controller = '{controller}', target_m = [-0.26, -0.15]}}]"
            );
            Run::of(&scenario, &[], 1).completed().assert_within(
                Signal::PositionError,
                [40.0, END],
                [0.0, 0.003],
            );
        }
    }
}

#[test]
fn the_position_follows_waypoints_and_a_sine_under_orbital_forces() {
    let scenario = "duration_s = 22\nstep = [
        {mode = 'position', mean_motion_rad_s = 0.3, waypoints = [{after_s = 4, target_m = [0.1, 0.1]}, {after_s = 8, target_m = [-0.1, 0]}]},
        {at_s = 9, mode = 'position', mean_motion_rad_s = 0.3, target_m = [-0.1, 0], amplitude_m = [0.03, 0.02], frequency_hz = 0.25},
    ]";
    let run = Run::of(scenario, &[], 1).completed();
    run.assert_within(Signal::PositionError, [0.0, 9.0], [0.0, 0.006]);
    run.assert_within(Signal::PositionError, [12.0, END], [0.0, 0.004]);
    run.assert_within(Signal::TargetX, [9.99, 10.01], [-0.0701, -0.0699]);
}

/// With the anchor as the mother ship, the gravity gradient alone pulls with 3n²mL.
#[test]
fn orbital_forces_hold_a_free_tethered_floater_taut() {
    let scenario = "duration_s = 40\nstep = [
        {mode = 'tension', tension_n = 0.035, mean_motion_rad_s = 0.1, origin_m = [-1, 0]},
        {at_s = 15, mode = 'orbit', mean_motion_rad_s = 0.1, origin_m = [-1, 0]},
    ]";
    let run = Run::of(scenario, &[], 1).completed();
    let mean_n = run.values(Signal::TrueTension, 20.0, 40.0).sum::<f64>() / 2001.0;
    assert!((mean_n / (3.0 * 0.01 * 1.16) - 1.0).abs() < 0.05, "{mean_n}");
}

#[test]
fn tension_recovers_after_a_push_slackens_the_tether() {
    let run =
        Run::of("tension", &["duration_s=32", "fault=[{at_s=14, kind='push', amount=-0.05}]"], 1).completed();
    assert!(run.events.iter().any(|(_, event)| *event == Event::TetherSlack));
    run.assert_within(Signal::TrueTension, [14.0, END], [0.0, 0.13]);
    run.assert_within(Signal::TensionFiltered, [26.0, 32.0], [0.076, 0.084]);
}

#[test]
fn the_published_tension_gains_fail_when_they_are_allowed() {
    let settings = load("tension", &["control.tension_pid={kp=8, ki=0.008, kd=6.48}"]);
    let run = Run::under(&settings, &Conditions { allow_unstable: true, ..ON_THE_TWIN }, 1);
    assert!(run.events.iter().any(|(_, event)| *event == Event::TetherContact));
    assert!(run.range(Signal::TensionFiltered, 13.0, 18.0).0 < 0.01, "they throw the floater off its tether");
}

#[test]
fn prepare_brings_a_floater_off_a_rail_before_time_zero() {
    let overrides =
        ["start.position_m=[-0.2825, -0.1675]", "start.pitch_deg=-0.3", "prepare.position_m=[0.05, 0]"];
    let run = Run::of("position-lqr", &overrides, 1).completed();
    run.assert_within(Signal::TrueX, [0.0, 0.0], [0.048, 0.052]);
}

#[test]
fn a_step_waits_for_its_condition_and_times_out_without_it() {
    let scenario = "duration_s = 12\nstep = [
        {mode = 'position', target_m = [-0.2, 0.1]},
        {mode = 'position', target_m = [0, 0], wait_for = {signal = 'position_error_m', max = 0.005, hold_s = 0.5, timeout_s = 6}},
        {at_s = 2, mode = 'level'},
    ]";
    let run = Run::of(scenario, &["step[2].at_s=5"], 1).completed();
    let first_s = |wanted: &dyn Fn(&crate::signals::Row) -> bool| {
        run.rows.iter().find(|row| wanted(row)).unwrap()[Signal::Time]
    };
    let (settled_s, turned_s) =
        (first_s(&|row| row[Signal::PositionError] <= 0.005), first_s(&|row| row[Signal::TargetX] == 0.0));
    assert!((0.5..0.7).contains(&(turned_s - settled_s)), "{settled_s} {turned_s}");
    assert!((first_s(&|row| row[Signal::Mode] == 0.0) - turned_s - 5.0).abs() < 0.011);
    assert!(matches!(
        Run::of(scenario, &["step[1].wait_for.timeout_s=1"], 1).ending,
        Ending::WaitTimedOut { step: 1, .. }
    ));
}
