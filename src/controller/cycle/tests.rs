//! Tests of the cycle with ideal legs, which go exactly where they are sent, and no other device.

use super::Cycle;
use super::tick::Output;
use crate::settings::Bench;
use crate::signals::{
    Command, DriveCondition, Equipment, Event, Fault, Gains, Goal, Motion, Readings, Request, SafetyGains,
    Stamped, State, Tilt, Trajectory,
};

const LEGS_ONLY: Equipment = Equipment { camera: false, load_cell: false, spool: false, inputs: false };

struct Legs {
    cycle: Cycle,
    clock_s: f64,
    tilt: Tilt,
    /// What each leg reports, if it answers.
    reports: [Option<DriveCondition>; 2],
    jammed: bool,
}

impl Legs {
    fn tilted(equipment: Equipment, tilt_deg: [f64; 2]) -> Self {
        Self {
            cycle: Cycle::new(&Bench::reference(), equipment, SafetyGains::default()),
            clock_s: 0.0,
            tilt: Tilt::from_degrees(tilt_deg),
            reports: [Some(DriveCondition::Ready); 2],
            jammed: false,
        }
    }

    fn tick(&mut self, requests: &[Request]) -> Output {
        self.clock_s += 0.01;
        let at_s = self.clock_s;
        let [roll, pitch] = self.reports.map(|report| report.map(|value| Stamped { at_s, value }));
        let tilt = roll.or(pitch).map(|_| Stamped { at_s, value: self.tilt });
        let output = self.cycle.tick(
            at_s,
            &Readings { tilt, drives: [roll, pitch, None], ..Readings::default() },
            requests,
            &mut |_| (),
        );
        if let (Motion::MoveTo(tilt), false) = (output.command.legs, self.jammed) {
            self.tilt = tilt;
        }
        output
    }

    fn wait(&mut self, ticks: usize) -> Output {
        (1..ticks).for_each(|_| drop(self.tick(&[])));
        self.tick(&[])
    }

    /// Every tick from the request until the state is no longer `stopping`.
    fn stop_by(&mut self, request: Request) -> Vec<Output> {
        let mut outputs = vec![self.tick(&[request])];
        while outputs.last().unwrap().status.state == State::Stopping {
            assert!(outputs.len() < 300, "it does not end");
            outputs.push(self.tick(&[]));
        }
        outputs
    }
}

fn stopped(outputs: &[Output], level: bool) -> bool {
    outputs.last().unwrap().events.contains(&Event::Stopped { level })
}

#[test]
fn levelling_keeps_to_the_rate_limit_and_needs_no_sensor_or_gains() {
    // The camera, the load cell, the spool and the inputs are all silent.
    let mut legs = Legs::tilted(Equipment::FULL, [1.2, -1.6]);
    assert_eq!(legs.tick(&[]).status.level, Some(false));
    let outputs = legs.stop_by(Request::Level);
    for (index, output) in outputs.iter().enumerate() {
        let Motion::MoveTo(tilt) = output.command.legs else { panic!("{output:?}") };
        // From 2°, at 15°/s and 100 Hz.
        let expected_deg = (2.0 - 0.15 * (index + 1) as f64).max(0.0);
        assert!((tilt.as_vector_rad().norm().to_degrees() - expected_deg).abs() < 1e-9);
        assert!(output.command.spool == Motion::Halt && output.status.faults.is_empty());
    }
    let status = outputs.last().unwrap().status;
    assert!(stopped(&outputs, true) && status.state == State::Idle && status.level == Some(true));
}

#[test]
fn levelling_leaves_a_latched_fault_latched() {
    let mut legs = Legs::tilted(LEGS_ONLY, [1.0, 0.0]);
    legs.tick(&[Request::Raise(Fault::LoopHung)]);
    let outputs = legs.stop_by(Request::Level);
    assert!(stopped(&outputs, true) && outputs.last().unwrap().status.state == State::Faulted);
}

#[test]
fn legs_that_were_never_heard_are_sent_straight_to_level_and_waited_for() {
    for answer in [true, false] {
        let mut legs = Legs { reports: [None; 2], ..Legs::tilted(LEGS_ONLY, [1.0, 0.0]) };
        assert_eq!(legs.tick(&[Request::Level]).command.legs, Motion::MoveTo(Tilt::LEVEL));
        assert_eq!(legs.wait(20).status.state, State::Stopping);
        legs.reports = [answer.then_some(DriveCondition::Ready); 2];
        assert!(stopped(&legs.stop_by(Request::Level), answer));
    }
}

#[test]
fn a_jammed_leg_is_reported_and_latches_nothing() {
    let mut legs = Legs { jammed: true, ..Legs::tilted(LEGS_ONLY, [1.9, 0.0]) };
    let outputs = legs.stop_by(Request::Level);
    let status = outputs.last().unwrap().status;
    assert!(stopped(&outputs, false) && status.state == State::Idle && status.level == Some(false));
}

#[test]
fn an_emergency_stop_halts_levelling_and_bars_it_until_a_reset() {
    let mut legs = Legs::tilted(LEGS_ONLY, [2.0, 0.0]);
    legs.tick(&[Request::Level]);
    assert_eq!(legs.tick(&[Request::Raise(Fault::EmergencyStop)]).command, Command::HALT);
    let refused = legs.tick(&[Request::Level]);
    assert_eq!((refused.command, &refused.events[..]), (Command::HALT, &[Event::RequestIgnored][..]));
    assert_eq!(legs.tick(&[Request::Reset]).command, Command::default());
    assert!(stopped(&legs.stop_by(Request::Level), true));
}

#[test]
fn while_running_a_request_to_level_is_a_stop() {
    let commands = [Request::Level, Request::Stop].map(|request| {
        let mut legs = Legs::tilted(LEGS_ONLY, [0.0; 2]);
        legs.wait(50);
        let tilt = Goal::Tilt(Trajectory::step_to([0.02, 0.0]));
        legs.tick(&[Request::Gains(Gains::default()), Request::Arm, Request::Goal(tilt)]);
        assert_eq!(legs.wait(50).status.state, State::Running);
        legs.stop_by(request).into_iter().map(|output| (output.command, output.events)).collect::<Vec<_>>()
    });
    assert!(commands[0].len() > 5 && commands[0] == commands[1]);
}

#[test]
fn status_says_level_only_when_both_legs_are_known_to_be() {
    use DriveCondition::{Ready, Unhomed};
    for (tilt_deg, reports, expected) in [
        ([0.029, -0.029], [Some(Ready), Some(Ready)], Some(true)),
        ([0.0, -0.031], [Some(Ready), Some(Ready)], Some(false)),
        ([0.0, 0.0], [Some(Ready), Some(Unhomed)], None),
        ([0.0, 0.0], [None, Some(Ready)], None),
        ([0.0, 0.0], [None, None], None),
        ([f64::NAN, 0.0], [Some(Ready), Some(Ready)], None),
    ] {
        let mut legs = Legs { reports, ..Legs::tilted(LEGS_ONLY, tilt_deg) };
        assert_eq!(legs.tick(&[]).status.level, expected, "{tilt_deg:?}, {reports:?} from the start");
        let mut legs = Legs::tilted(LEGS_ONLY, [0.0; 2]);
        assert_eq!(legs.tick(&[]).status.level, Some(true));
        (legs.tilt, legs.reports) = (Tilt::from_degrees(tilt_deg), reports);
        assert_eq!(legs.wait(100).status.level, expected, "{tilt_deg:?}, {reports:?} later on");
    }
}
