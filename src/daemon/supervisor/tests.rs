//! Orders of events that a real daemon meets only by chance.

use super::*;
use crate::session::runtime::StopCount;
use crate::signals::{Mode, State};

#[derive(Default)]
struct Clients {
    supervisor: Supervisor,
    stops: StopCount,
    now_s: f64,
}

impl Clients {
    /// The actions in words.
    fn tell(&mut self, input: Input) -> Vec<String> {
        let describe = |action| match action {
            Action::SetStops(stops) => {
                self.stops = stops;
                format!("stops {} {}", stops.all, stops.emergency)
            }
            Action::Perform { id, .. } => id.map_or("recover".into(), |id| format!("perform {id}")),
            Action::Reply { id, result: Ok(_) } => format!("ok {id}"),
            Action::Reply { id, result: Err(error) } => format!("{id}: {error}"),
            Action::Announce { event, .. } => event.into(),
        };
        self.supervisor.handle(self.now_s, input).into_iter().map(describe).collect()
    }

    fn send(&mut self, id: u64, command: Command) -> Vec<String> {
        self.tell(Input::Command { id, client: "ada".into(), stops_seen: self.stops, command })
    }

    fn cycle(&mut self, state: State, mode: Mode) -> Vec<String> {
        let (is_in_run, is_stopping) = (state.is_live(), state == State::Stopping);
        self.tell(Input::Cycle(LoopState {
            state,
            mode,
            stops: self.stops,
            is_in_run,
            is_stopping,
            is_broken: false,
        }))
    }

    fn armed() -> Self {
        let mut clients = Self::default();
        assert_eq!(clients.send(0, Command::Job(Job::Arm)), ["perform 0"]);
        clients.cycle(State::Armed, Mode::Level);
        assert_eq!(clients.tell(Input::Done(Effect::Armed("run".into()), Ok(Answer::Status))), ["ok 0"]);
        clients
    }
}

#[test]
fn a_reset_waits_for_the_stop_and_for_the_run_to_be_concluded() {
    let mut clients = Clients::armed();
    assert_eq!(clients.send(1, Command::Stop), ["stops 1 0", "ok 1"]);
    assert!(clients.send(2, Command::Job(Job::Reset)).is_empty());
    assert!(clients.cycle(State::Stopping, Mode::Level).is_empty());
    assert_eq!(clients.cycle(State::Idle, Mode::Level), ["recover"]);
    assert_eq!(clients.tell(Input::Done(Effect::Idle(None), Ok(Answer::Status))), ["perform 2"]);
}

#[test]
fn an_emergency_stop_cancels_the_reset_that_was_waiting() {
    let mut clients = Clients::armed();
    clients.send(1, Command::Stop);
    clients.send(2, Command::Job(Job::Reset));
    assert_eq!(clients.send(3, Command::EmergencyStop), ["stops 2 1", "ok 3", "2: a stop came first"]);
}

#[test]
fn a_command_that_a_stop_overtook_on_its_way_is_refused_and_takes_no_control() {
    let mut clients = Clients::default();
    clients.send(1, Command::Stop);
    let late = Input::Command {
        id: 2,
        client: "ada".into(),
        stops_seen: StopCount::default(),
        command: Command::Job(Job::Arm),
    };
    assert_eq!(clients.tell(late), ["2: a stop came first"]);
    assert_eq!(clients.supervisor.controller(0.0), None);
}

#[test]
fn a_manual_tilt_is_stopped_once_when_its_client_vanishes_though_a_job_is_stuck() {
    let mut clients = Clients::armed();
    assert_eq!(clients.send(1, Command::Job(Job::Note("stuck".into()))), ["perform 1"]);
    clients.now_s = 10.1;
    assert_eq!(clients.cycle(State::Running, Mode::Tilt), ["control_lost", "stops 1 0", "unattended"]);
    assert!(clients.tell(Input::Heard { client: "bob".into() }).is_empty());
}
