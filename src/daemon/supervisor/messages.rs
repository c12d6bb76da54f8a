//! The supervisor's inputs and actions.

use crate::daemon::api::{ApiError, Failure, FailureFilter, GainsChoice, Preview, ScenarioChoice, StoredRun};
use crate::session::runtime::StopCount;
use crate::settings::Step;
use crate::signals::{Mode, PlantKind, State};

pub enum Input {
    /// A client's command. `id` is returned with the reply, and `stops_seen` is the stop count when the
    /// request began to arrive.
    Command {
        id: u64,
        client: String,
        stops_seen: StopCount,
        command: Command,
    },
    /// The loop's latest state. It is sent periodically, so it also drives the timeouts.
    Cycle(LoopState),
    /// The executor has finished its current job.
    Done(Effect, Result<Answer, ApiError>),
    /// A client has sent a request, which renews its lease.
    Heard {
        client: String,
    },
    SocketOpened {
        socket: u64,
        client: String,
    },
    SocketHeard {
        socket: u64,
    },
    SocketClosed {
        socket: u64,
    },
}

/// What a client can ask for. Only jobs are queued; the other commands take effect at once.
pub enum Command {
    Stop,
    EmergencyStop,
    AbortScenario,
    TakeControl { force: bool },
    ReleaseControl,
    Job(Job),
}

/// Work for the executor. It may be slow, because it designs gains and accesses the disk.
pub enum Job {
    Arm,
    Step(Box<Step>),
    SetGains(GainsChoice),
    PreviewGains(GainsChoice),
    Tare,
    Reset,
    Level,
    Scenario(ScenarioChoice),
    Note(String),
    Inject(Failure),
    EndInjections(FailureFilter),
    SwapPlant(PlantKind),
    /// Concludes a run that has ended, and brings the plant back to idle. No client asks for this.
    Recover,
}

impl Job {
    /// Whether the job needs the control lease. Any client may send the other jobs, and a stop does not
    /// cancel them.
    pub fn needs_control(&self) -> bool {
        !matches!(self, Self::PreviewGains(_) | Self::Level | Self::Note(_) | Self::Recover)
    }

    pub fn needs_rest(&self) -> bool {
        self.slow_route().is_some()
    }

    /// The job's route, if it is one that waits for the bench to be at rest and then for the devices.
    pub fn slow_route(&self) -> Option<&'static str> {
        match self {
            Self::Arm => Some("arm"),
            Self::Tare => Some("tare"),
            Self::Reset => Some("reset"),
            Self::Level => Some("level"),
            Self::Scenario(_) => Some("scenario"),
            Self::SwapPlant(_) => Some("plant"),
            _ => None,
        }
    }
}

/// The part of the loop's state that the supervisor needs.
#[derive(Debug, Clone, Copy, Default)]
pub struct LoopState {
    pub state: State,
    pub mode: Mode,
    /// The stop count that the cycle has seen.
    pub stops: StopCount,
    pub is_in_run: bool,
    pub is_stopping: bool,
    pub is_broken: bool,
}

/// How a job changed what the bench is doing.
#[derive(Default)]
pub enum Effect {
    #[default]
    None,
    /// A manual run with this name has started.
    Armed(String),
    Stepped(Box<Step>),
    Playing {
        run: String,
        scenario: String,
        duration_s: f64,
    },
    /// The bench is idle again. This holds the run that has ended, if there was one.
    Idle(Option<Box<StoredRun>>),
}

/// The reply to a successful command.
pub enum Answer {
    Status,
    Preview(Box<Preview>),
}

pub enum Action {
    /// Passes a new stop count to the loop, ahead of any queued job.
    SetStops(StopCount),
    /// Hands a job to the executor, which takes one at a time and answers each with [`Input::Done`]. `id` is
    /// that of the job's command.
    Perform {
        id: Option<u64>,
        job: Job,
        stops_seen: StopCount,
    },
    Reply {
        id: u64,
        result: Result<Answer, ApiError>,
    },
    Announce {
        event: &'static str,
        text: String,
    },
}
