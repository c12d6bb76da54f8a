//! The supervisor's state machine, which accepts, orders and refuses commands.

use std::collections::VecDeque;

use super::lease::Lease;
use super::{Action, Answer, Command, Effect, Input, Job, LoopState};
use crate::daemon::api::{ApiError, ControlHolder, ErrorCode, StoredRun};
use crate::session::SessionError;
use crate::session::runtime::StopCount;
use crate::settings::Step;
use crate::signals::{Mode, State};

const MAX_WAITING_JOBS: usize = 64;

/// What the bench is being used for.
///
/// ```text
///            arm                       scenario
///   Manual ◄──────── Idle ────────────────────────► Scenario
///      └───────────► ▲  ▲ ◄────────────────────────────┘
///         the run has ended, by a stop, a fault or its own end, and is on disk
/// ```
#[derive(Default)]
pub enum Activity {
    #[default]
    Idle,
    /// An operator's run. `step` is the latest step that set a mode.
    Manual {
        run: String,
        step: Option<Box<Step>>,
    },
    Scenario {
        run: String,
        scenario: String,
        duration_s: f64,
    },
}

impl Activity {
    /// The name of the run that is being recorded.
    pub fn run(&self) -> Option<&str> {
        match self {
            Self::Idle => None,
            Self::Manual { run, .. } | Self::Scenario { run, .. } => Some(run),
        }
    }
}

/// The client that is waiting for a job.
struct Sender {
    id: u64,
    client: String,
    stops_seen: StopCount,
    /// Whether this request took control. If it is refused, control is released again, so that it changes
    /// nothing.
    took_control: bool,
}

#[derive(Default)]
enum ExecutorState {
    #[default]
    Free,
    Recovering,
    Busy {
        sender: Sender,
        slow_route: Option<&'static str>,
    },
}

#[derive(Default)]
pub struct Supervisor {
    pub activity: Activity,
    pub last_run: Option<StoredRun>,
    pub runs_started: u64,
    stops: StopCount,
    bench: LoopState,
    lease: Lease,
    waiting: VecDeque<(Sender, Job)>,
    executor: ExecutorState,
    actions: Vec<Action>,
}

impl Supervisor {
    /// Handles one input, and returns the actions to perform, in order.
    pub fn handle(&mut self, now_s: f64, input: Input) -> Vec<Action> {
        match input {
            Input::Command { id, client, stops_seen, command } => {
                self.accept(now_s, Sender { id, client, stops_seen, took_control: false }, command);
            }
            Input::Cycle(bench) => self.bench = bench,
            Input::Done(effect, result) => {
                self.apply(effect);
                if let ExecutorState::Busy { sender, .. } = std::mem::take(&mut self.executor) {
                    self.reply(now_s, sender, result);
                }
            }
            Input::Heard { client } => self.lease.renew(&client, now_s),
            Input::SocketOpened { socket, client } => self.lease.connect(socket, client, now_s),
            Input::SocketHeard { socket } => self.lease.hear(socket, now_s),
            Input::SocketClosed { socket } => self.lease.disconnect(socket),
        }
        self.supervise_control(now_s);
        self.refuse_overtaken(now_s);
        self.dispatch(now_s);
        std::mem::take(&mut self.actions)
    }

    pub fn controller(&self, now_s: f64) -> Option<ControlHolder> {
        self.lease.controller(now_s)
    }

    /// The routes of the slow jobs, starting with the one in progress.
    pub fn pending(&self) -> Vec<&'static str> {
        let under_way =
            if let ExecutorState::Busy { slow_route, .. } = self.executor { slow_route } else { None };
        under_way.into_iter().chain(self.waiting.iter().filter_map(|(_, job)| job.slow_route())).collect()
    }

    fn accept(&mut self, now_s: f64, mut sender: Sender, command: Command) {
        let mut result = Ok(());
        match command {
            Command::AbortScenario if !matches!(self.activity, Activity::Scenario { .. }) => {
                result = Err(ErrorCode::Refused.because("no scenario is running"));
            }
            Command::Stop | Command::AbortScenario => self.stop(self.stops.after_stop()),
            Command::EmergencyStop => self.stop(self.stops.after_emergency_stop()),
            Command::TakeControl { force } => {
                result = self.lease.take(&sender.client, force, now_s).map(drop)
            }
            Command::ReleaseControl => self.lease.release(&sender.client),
            Command::Job(job) => match self.admit(now_s, &sender.client, &job) {
                Ok(took_control) => {
                    sender.took_control = took_control;
                    return self.waiting.push_back((sender, job));
                }
                Err(error) => result = Err(error),
            },
        }
        self.actions.push(Action::Reply { id: sender.id, result: result.map(|()| Answer::Status) });
    }

    /// Checks that a job may be queued, and returns whether its client has newly taken control.
    fn admit(&mut self, now_s: f64, client: &str, job: &Job) -> Result<bool, ApiError> {
        if matches!(job, Job::Level) {
            self.stop(self.stops.after_stop());
        }
        if self.waiting.len() >= MAX_WAITING_JOBS {
            return Err(ErrorCode::Unavailable.because("the daemon is too busy"));
        }
        if job.needs_control() { self.lease.take(client, false, now_s) } else { Ok(false) }
    }

    fn stop(&mut self, stops: StopCount) {
        self.stops = stops;
        self.actions.push(Action::SetStops(stops));
    }

    /// Expires a lost client's lease, and stops a manual tilt when no client has control.
    fn supervise_control(&mut self, now_s: f64) {
        if let Some(client) = self.lease.expire(now_s) {
            let text = format!("{client} is gone, and no longer has control");
            self.actions.push(Action::Announce { event: "control_lost", text });
        }
        let is_tilted_by_hand = matches!(self.activity, Activity::Manual { .. })
            && (self.bench.state, self.bench.mode, self.bench.stops)
                == (State::Running, Mode::Tilt, self.stops);
        if is_tilted_by_hand && self.lease.controller(now_s).is_none() {
            self.stop(self.stops.after_stop());
            let text = "nobody has control of a manual tilt: stopping safely".into();
            self.actions.push(Action::Announce { event: "unattended", text });
        }
    }

    /// Refuses queued jobs that were sent before the latest stop, so that they cannot undo it.
    fn refuse_overtaken(&mut self, now_s: f64) {
        let stops = self.stops;
        let is_overtaken = |(sender, job): &(Sender, Job)| job.needs_control() && sender.stops_seen != stops;
        while let Some((sender, _)) =
            self.waiting.iter().position(is_overtaken).and_then(|at| self.waiting.remove(at))
        {
            self.reply(now_s, sender, Err(SessionError::Stopped.into()));
        }
    }

    fn dispatch(&mut self, now_s: f64) {
        while matches!(self.executor, ExecutorState::Free) {
            if self.bench.is_broken || (self.activity.run().is_some() && !self.bench.is_in_run) {
                self.executor = ExecutorState::Recovering;
                return self.actions.push(Action::Perform {
                    id: None,
                    job: Job::Recover,
                    stops_seen: self.stops,
                });
            }
            let is_stopping = self.bench.is_stopping || self.bench.stops != self.stops;
            let Some((sender, job)) =
                self.waiting.pop_front_if(|(_, job)| !(is_stopping && job.needs_rest()))
            else {
                return;
            };
            match self.answer_at_once(&job) {
                Some(result) => self.reply(now_s, sender, result),
                None => {
                    let slow_route = job.slow_route();
                    self.actions.push(Action::Perform {
                        id: Some(sender.id),
                        job,
                        stops_seen: sender.stops_seen,
                    });
                    self.executor = ExecutorState::Busy { sender, slow_route };
                }
            }
        }
    }

    /// The reply to a job, if the current activity alone decides it.
    fn answer_at_once(&self, job: &Job) -> Option<Result<Answer, ApiError>> {
        match (&self.activity, job) {
            (Activity::Manual { .. }, Job::Arm) => Some(Ok(Answer::Status)),
            (Activity::Manual { .. }, job) if job.needs_rest() => Some(Err(SessionError::Armed.into())),
            (Activity::Scenario { .. }, job) if job.needs_control() || job.needs_rest() => {
                Some(Err(ErrorCode::Refused.because("a scenario is running; wait, or stop it")))
            }
            _ => None,
        }
    }

    fn apply(&mut self, effect: Effect) {
        let was_idle = self.activity.run().is_none();
        match (effect, &mut self.activity) {
            (Effect::Stepped(new), Activity::Manual { step, .. }) => *step = Some(new),
            (Effect::None | Effect::Stepped(_), _) => {}
            (Effect::Armed(run), activity) => *activity = Activity::Manual { run, step: None },
            (Effect::Playing { run, scenario, duration_s }, activity) => {
                *activity = Activity::Scenario { run, scenario, duration_s };
            }
            (Effect::Idle(run), activity) => {
                *activity = Activity::Idle;
                // A run may begin and end within one job.
                self.runs_started += u64::from(was_idle && run.is_some());
                self.last_run = run.map(|run| *run).or(self.last_run.take());
            }
        }
        self.runs_started += u64::from(was_idle && self.activity.run().is_some());
    }

    fn reply(&mut self, now_s: f64, sender: Sender, result: Result<Answer, ApiError>) {
        match result {
            Err(_) if sender.took_control => self.lease.release(&sender.client),
            _ => self.lease.renew(&sender.client, now_s),
        }
        self.actions.push(Action::Reply { id: sender.id, result });
    }
}
