//! No jumps, no wind-up, and nothing carried from one run into the next.

use super::rig::{ON_THE_TWIN, Rig, Run, load};
use crate::session::Planner;
use crate::settings::{Settings, Step};
use crate::signals::{
    Command, Fault, Gains, Goal, Injection, InjectionKind, Motion, Pid, Request, SafetyGains, Signal,
    SpoolMove, State, Trajectory,
};

/// A rig that is ready to arm, and the requests that arm it for a step.
fn ready(settings: &Settings, step: &str) -> (Rig, Vec<Request>) {
    let mut planner = Planner::new(&settings.bench, ON_THE_TWIN).unwrap();
    let mut rig = Rig::new(settings, 1);
    rig.tick(&[Request::Gains(planner.gains().clone())]);
    while rig.last.status.blocker.is_some() {
        rig.tick(&[]);
    }
    rig.twin().release();
    let requests = planner.plan(&toml::from_str::<Step>(step).unwrap(), "", None).unwrap();
    (rig, [vec![Request::Arm], requests].concat())
}

#[test]
fn a_new_mode_target_or_gain_starts_from_the_last_tilt() {
    let scenario = "duration_s = 24\nstep = [
        {mode = 'position', target_m = [-0.2, 0.1]},
        {at_s = 0.8, mode = 'position', controller = 'pid', target_m = [0.1, -0.1]},
        {at_s = 1.5, position_pid = {kp = 2, ki = 0.5, kd = 2}},
        {at_s = 2.2, position_pid = {kp = 1, ki = 0.05, kd = 2}},
        {at_s = 3, mode = 'tension', tension_n = 0.08},
        {at_s = 16, tension_pid = {kp = -0.38, ki = 0.76, kd = -0.07}},
        {at_s = 18, mode = 'tension', tension_n = 0.12},
        {at_s = 22, mode = 'position', target_m = [0, 0], lqr = {r = [50, 50]}},
    ]";
    let run = Run::of(scenario, &[], 1).completed();
    for at_s in [0.8, 1.5, 2.2, 3.0, 16.0, 18.0, 22.0] {
        for signal in [Signal::RollCommand, Signal::PitchCommand] {
            let (least_deg, greatest_deg) = run.range(signal, at_s - 0.015, at_s + 0.005);
            assert!(greatest_deg - least_deg < 1e-9, "{signal} jumps at {at_s} s");
        }
    }
}

#[test]
fn a_target_out_of_reach_for_ten_seconds_winds_nothing_up() {
    // The bench believes that 2° pull with 0.34 N, and gets 0.27 N.
    let scenario = "duration_s = 32\ntwin.floater.mass_kg = 0.8\nstep = [
        {mode = 'tension', tension_n = 0.08},
        {at_s = 13, mode = 'tension', tension_n = 0.3},
        {at_s = 26, mode = 'tension', tension_n = 0.15},
    ]";
    let run = Run::of(scenario, &[], 1).completed();
    run.assert_within(Signal::PitchCommand, [16.0, 26.0], [1.95, 2.0]);
    run.assert_within(Signal::TensionFiltered, [29.0, 32.0], [0.146, 0.154]);
}

#[test]
fn arming_again_starts_without_the_old_goal_or_integrator() {
    let settings = load("position-pid", &["control.position_pid.ki=0.5"]);
    let (mut rig, requests) =
        ready(&settings, "mode = 'position'\ncontroller = 'pid'\ntarget_m = [-0.2, 0.1]");
    rig.tick(&requests);
    (0..100).for_each(|_| drop(rig.tick(&[])));
    rig.tick(&[Request::Stop]);
    while rig.last.status.state != State::Idle {
        rig.tick(&[]);
    }
    assert_eq!(rig.tick(&[Request::Goal(Goal::Level)]).len(), 1, "a goal is ignored while idle");
    assert_eq!(rig.last.command.legs, Motion::Idle);

    rig.tick(&[Request::Arm]);
    for _ in 0..100 {
        rig.tick(&[]);
        assert_eq!(
            (rig.last.status.state, rig.last.command.legs),
            (State::Armed, Motion::MoveTo(Default::default()))
        );
    }
    let here_m = rig.truth().position_m;
    rig.tick(
        &ready(
            &settings,
            &format!("mode = 'position'\ncontroller = 'pid'\ntarget_m = [{}, {}]", here_m.x, here_m.y),
        )
        .1,
    );
    for _ in 0..200 {
        rig.tick(&[]);
        assert!((rig.truth().position_m - here_m).norm() < 0.002);
    }
}

#[test]
fn a_fault_stays_until_its_cause_is_gone_and_it_is_reset() {
    let (mut rig, requests) = ready(&load("position-lqr", &[]), "mode = 'position'\ntarget_m = [0.02, 0]");
    rig.tick(&requests);
    (0..300).for_each(|_| drop(rig.tick(&[])));
    rig.twin().inject(&Injection {
        kind: InjectionKind::EmergencyStop,
        device: None,
        duration_s: Some(1.0),
        amount: 0.0,
    });
    (0..5).for_each(|_| drop(rig.tick(&[])));
    for request in [Request::Reset, Request::Arm, Request::Stop] {
        rig.tick(&[request]);
        assert_eq!(
            (rig.last.status.state, rig.last.command.legs, rig.last.command.spool),
            (State::Faulted, Motion::Halt, Motion::Halt)
        );
    }
    (0..200).for_each(|_| drop(rig.tick(&[Request::Arm])));
    assert_eq!(rig.last.status.state, State::Faulted);
    rig.tick(&[Request::Reset]);
    (0..200).for_each(|_| drop(rig.tick(&[])));
    assert_eq!((rig.last.status.state, rig.last.command.legs), (State::Idle, Motion::Idle));
    rig.tick(&[Request::Arm]);
    assert_eq!(rig.last.status.state, State::Armed);
}

#[test]
fn a_law_that_gives_nan_raises_a_fault_and_stops() {
    let (mut rig, requests) = ready(&load("position-lqr", &[]), "mode = 'tilt'\npitch_deg = 0.1");
    rig.tick(&requests);
    rig.tick(&[Request::Goal(Goal::Tilt(Trajectory::step_to([f64::NAN, 0.0])))]);
    assert!(rig.last.status.faults.contains(Fault::CommandNotFinite));
    assert_eq!(until_stopped(&mut rig).last().unwrap().legs, Motion::MoveTo(Default::default()));
}

/// The commands from the last tick until the end of the stop.
fn until_stopped(rig: &mut Rig) -> Vec<Command> {
    let mut commands = vec![rig.last.command];
    while rig.last.status.state.is_live() {
        assert!(commands.len() < 2000, "it does not stop");
        rig.tick(&[]);
        commands.push(rig.last.command);
    }
    commands
}

fn gains_of(number: f64) -> Request {
    Request::Gains(Gains {
        safety: SafetyGains { command_delay_s: number, brake: [number; 3] },
        lqr: [[number; 8]; 2],
        lqr_max_error_m: number,
        position_pid: Pid { kp: number, ki: number, kd: number },
        pid_max_error_m: number,
        tension: Default::default(),
    })
}

#[test]
fn no_gains_change_when_rail_ahead_trips_or_the_stop_that_follows() {
    let runaway = |gains: &[Request]| {
        let (mut rig, requests) = ready(&load("position-lqr", &[]), "mode = 'tilt'\nroll_deg = 1");
        rig.tick(&[&requests, gains].concat());
        (until_stopped(&mut rig), rig.last.status.faults.iter().collect::<Vec<_>>())
    };
    let designed = runaway(&[]);
    assert_eq!(designed.1, [Fault::RailAhead]);
    for number in [0.0, f64::NAN, -1e3, 0.5] {
        assert!(runaway(&[gains_of(number)]) == designed, "gains of {number}");
    }
}

#[test]
fn no_gains_change_a_stop_in_mid_move() {
    let interrupted = |requests: &[Request]| {
        let (mut rig, start) = ready(&load("position-lqr", &[]), "mode = 'position'\ntarget_m = [-0.2, 0.1]");
        rig.tick(&start);
        (0..100).for_each(|_| drop(rig.tick(&[])));
        assert!(rig.truth().velocity_m_s.norm() > 0.05);
        rig.tick(requests);
        let commands = until_stopped(&mut rig);
        assert!(rig.truth().velocity_m_s.norm() < 0.002);
        commands
    };
    let designed = interrupted(&[Request::Stop]);
    assert!(interrupted(&[gains_of(0.0), Request::Stop]) == designed);
    assert!(interrupted(&[Request::Level]) == designed);
    // The law fails by itself, and the brake takes over in the same cycle.
    assert!(interrupted(&[gains_of(f64::NAN)]) == designed);
}

#[test]
fn a_request_cannot_turn_the_spool_faster_than_its_limit() {
    let commands = |speed_m_s: f64| {
        let settings = load("position-lqr", &["spool.max_speed_m_s=0.005"]);
        let (mut rig, start) = ready(&settings, "mode = 'level'");
        rig.tick(&[start, vec![Request::Spool(SpoolMove { length_m: 1.5, speed_m_s, law: None })]].concat());
        (0..300).map(|_| (rig.tick(&[]), rig.last.command)).collect::<Vec<_>>()
    };
    assert!(commands(1e3) == commands(0.005) && commands(0.004) != commands(0.005));
}

#[test]
fn a_tick_allocates_nothing() {
    for (scenario, overrides) in [
        ("deploy", &[][..]),
        ("orbit", &[]),
        ("position-pid", &["fault=[{at_s=1, kind='lose', device='camera'}]"]),
    ] {
        assert_eq!(Run::of(scenario, overrides, 1).rig.allocations, 0, "{scenario}");
    }
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total,
        1,
        "the counter counts"
    );
}
