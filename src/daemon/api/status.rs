//! The daemon's status.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Geometry, ShadowStatus, Signals, StoredRun};
use crate::settings::{LqrWeights, Step};
use crate::signals::{
    Device, Fault, Health, InjectionKind, LinkStatus, Mode, Persistence, Pid, PlantKind, State, Timing,
};

#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub version: &'static str,
    /// When the daemon started, in UTC and RFC 3339 format.
    pub started_at: String,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub usage: Usage,
    pub state: State,
    pub mode: Mode,
    /// Whether both legs report that they are level. Null if one is silent or has no zero.
    pub level: Option<bool>,
    /// The time of the latest cycle, in seconds since the daemon started.
    pub clock_s: f64,
    /// Why arming would be refused.
    pub blocker: Option<String>,
    pub faults: Vec<LatchedFault>,
    /// The text of each entry in `cautions`.
    pub warnings: Vec<String>,
    pub cautions: Vec<Caution>,
    /// The injected failures that are active.
    pub injections: Vec<ActiveFailure>,
    pub control: Option<ControlHolder>,
    pub devices: Vec<DeviceHealth>,
    pub timing: Timing,
    pub signals: Signals,
    /// The signals that only repeat an old value, because their device has failed.
    pub stale_signals: Vec<String>,
    /// The sequence number of the latest event in the log.
    pub events_logged: u64,
    pub shadow: Option<ShadowStatus>,
    /// The external control law. Null unless the daemon was started with one.
    pub controller: Option<ExternalLaw>,
}

/// The user's own control law.
#[derive(Serialize, JsonSchema)]
pub struct ExternalLaw {
    /// The law's command line or network address.
    pub name: String,
    #[serde(flatten)]
    pub link: LinkStatus,
}

/// The part of the status that changes only on request.
#[derive(Default, Clone, Serialize, JsonSchema)]
pub struct Setup {
    pub plant: PlantKind,
    /// When the plant was opened, or last restarted on request. Any applied gains and tare are more recent
    /// than this.
    pub plant_opened_at: String,
    /// The plants that this bench can switch to.
    pub plants: Vec<PlantKind>,
    pub bench_file: Option<String>,
    pub bench: Geometry,
    #[serde(skip)]
    pub cautions: Vec<Caution>,
    pub gains: GainsInUse,
    /// The load cell's reading that counts as zero.
    pub tare_n: f64,
    /// Whether an operator has set `tare_n`.
    pub tared: bool,
    pub runs_dir: String,
    pub disk_free_bytes: Option<u64>,
    /// The built-in scenarios.
    pub scenarios: Vec<BuiltInScenario>,
    #[serde(skip)]
    pub controller_name: Option<String>,
}

/// The part of the status that says what the bench is being used for.
#[derive(Serialize, JsonSchema)]
pub struct Usage {
    /// The latest step that set a mode since the bench was armed.
    pub step: Option<Step>,
    /// The name of the run being recorded.
    pub recording: Option<String>,
    pub scenario: Option<Progress>,
    pub last_run: Option<StoredRun>,
    pub runs_started: u64,
    /// The routes of the slow requests that are under way or waiting, such as `arm`.
    pub pending: Vec<&'static str>,
}

/// A warning and its subject.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Caution {
    pub about: Subject,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The latest request in the current run.
    Request,
    LastRun,
    /// The table is at rest, and is not known to be level.
    Level,
}

impl Subject {
    pub fn cautions(self, texts: impl IntoIterator<Item = String>) -> Vec<Caution> {
        texts.into_iter().map(|text| Caution { about: self, text }).collect()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ActiveFailure {
    pub kind: InjectionKind,
    pub device: Option<Device>,
    /// A description of the failure's kind, amount and device.
    pub text: String,
    pub persistence: Persistence,
    /// The time until the failure ends. Null if it does not end by itself.
    pub remaining_s: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct LatchedFault {
    pub name: Fault,
    pub device: Option<Device>,
    /// What happened, and what to do.
    pub advice: &'static str,
    pub clearing: String,
    #[serde(flatten)]
    pub remedy: Remedy,
}

/// How to recover from a fault through the API, without the command line.
#[derive(Serialize, JsonSchema)]
pub struct Remedy {
    /// What happened.
    pub cause: &'static str,
    /// What to do at the bench first.
    pub by_hand: String,
    /// The routes to post to afterwards, in order. They are among `tare`, `reset` and `level`.
    pub requests: Vec<&'static str>,
}

/// The client that has control.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Controller")]
pub struct ControlHolder {
    pub client: String,
    /// Whether an open WebSocket keeps this client's control lease alive.
    pub connected: bool,
    pub expires_in_s: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct DeviceHealth {
    pub name: Device,
    #[serde(flatten)]
    pub health: Health,
}

#[derive(Default, Clone, Serialize, JsonSchema)]
pub struct GainsInUse {
    pub lqr: LqrWeights,
    pub position_pid: Pid,
    /// The tension PID's gains for the current tether length. Null without a tether.
    pub tension_pid: Option<Pid>,
    /// The keys of the loops whose gains were set by the user instead of designed.
    pub chosen: Vec<&'static str>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Progress {
    pub name: String,
    /// The scenario's time. Null before time zero.
    pub t_s: Option<f64>,
    pub duration_s: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct BuiltInScenario {
    pub name: &'static str,
    pub description: String,
}
