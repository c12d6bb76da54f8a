//! What the supervisor is told, and what it asks for.

use crate::daemon::api::{ApiError, Failure, FailureFilter, GainsChoice, Preview, ScenarioChoice, StoredRun};
use crate::session::runtime::StopCount;
use crate::settings::Step;
use crate::signals::{Mode, PlantKind, State};

pub enum Input {
    /// `id` comes back with the reply. `stops_seen` is the count when the request began to arrive.
    Command {
        id: u64,
        client: String,
        stops_seen: StopCount,
        command: Command,
    },
    /// The loop's latest state. It also lets time pass.
    Cycle(LoopState),
    /// The job that was last handed out is over.
    Done(Effect, Result<Answer, ApiError>),
    /// Any request from a client.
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

/// What a client can ask for. Only a job waits for its turn.
pub enum Command {
    Stop,
    EmergencyStop,
    AbortScenario,
    TakeControl { force: bool },
    ReleaseControl,
    Job(Job),
}

/// Work for the session. It may be slow, since it designs gains and touches the disk.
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
    /// Anyone may send the others, and a stop does not cancel them.
    pub fn needs_control(&self) -> bool {
        !matches!(self, Self::PreviewGains(_) | Self::Level | Self::Note(_) | Self::Recover)
    }

    pub fn needs_rest(&self) -> bool {
        self.slow_route().is_some()
    }

    /// The route of a job that waits for rest, and then for the devices.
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

/// What the supervisor needs to know of the loop.
#[derive(Debug, Clone, Copy, Default)]
pub struct LoopState {
    pub state: State,
    pub mode: Mode,
    /// The stops that the cycle has been told of.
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
    /// With the name of the run.
    Armed(String),
    Stepped(Box<Step>),
    Playing {
        run: String,
        scenario: String,
        duration_s: f64,
    },
    /// Idle again, with the run that has ended, if there was one.
    Idle(Option<Box<StoredRun>>),
}

/// What a command that succeeds is answered with.
pub enum Answer {
    Status,
    Preview(Box<Preview>),
}

pub enum Action {
    /// Tell the loop, ahead of everything else.
    SetStops(StopCount),
    /// One at a time, each followed by [`Input::Done`]. `id` is its command's.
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
