//! Where the daemon stands.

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
    /// When the daemon started, in UTC as in RFC 3339.
    pub started_at: String,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub usage: Usage,
    pub state: State,
    pub mode: Mode,
    /// Whether both legs report that they are level. Null if one is silent or has no zero.
    pub level: Option<bool>,
    /// Since the daemon started, at the latest cycle.
    pub clock_s: f64,
    /// Why arming would be refused.
    pub blocker: Option<String>,
    pub faults: Vec<LatchedFault>,
    /// The texts of `cautions`.
    pub warnings: Vec<String>,
    pub cautions: Vec<Caution>,
    /// The injected failures that are in force.
    pub injections: Vec<ActiveFailure>,
    pub control: Option<ControlHolder>,
    pub devices: Vec<DeviceHealth>,
    pub timing: Timing,
    pub signals: Signals,
    /// Those that only repeat an old value, because their device has failed.
    pub stale_signals: Vec<String>,
    /// The number of the log's latest event.
    pub events_logged: u64,
    pub shadow: Option<ShadowStatus>,
    /// Null unless the daemon was started with an external law.
    pub controller: Option<ExternalLaw>,
}

/// The user's own control law.
#[derive(Serialize, JsonSchema)]
pub struct ExternalLaw {
    /// Its command line, or its address.
    pub name: String,
    #[serde(flatten)]
    pub link: LinkStatus,
}

/// The part of the status that changes only on request.
#[derive(Default, Clone, Serialize, JsonSchema)]
pub struct Setup {
    pub plant: PlantKind,
    /// When it was opened, or last started afresh on request. Applied gains and a tare date from after this.
    pub plant_opened_at: String,
    /// Those that this bench can be swapped to.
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
    /// The built-in ones.
    pub scenarios: Vec<BuiltInScenario>,
    #[serde(skip)]
    pub controller_name: Option<String>,
}

/// The part of the status that says what the bench is being used for.
#[derive(Serialize, JsonSchema)]
pub struct Usage {
    /// The last step with a mode since arming.
    pub step: Option<Step>,
    /// The name of the run being recorded.
    pub recording: Option<String>,
    pub scenario: Option<Progress>,
    pub last_run: Option<StoredRun>,
    pub runs_started: u64,
    /// The routes of the slow requests that are under way or waiting, such as `arm`.
    pub pending: Vec<&'static str>,
}

/// A warning, with what it is about.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Caution {
    pub about: Subject,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The latest request of the present run.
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
    /// Its kind, amount and device in words.
    pub text: String,
    pub persistence: Persistence,
    /// Null if it does not end by itself.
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

/// A fault's advice, for someone who has the daemon and no shell.
#[derive(Serialize, JsonSchema)]
pub struct Remedy {
    /// What happened.
    pub cause: &'static str,
    /// What to do at the bench first.
    pub by_hand: String,
    /// The routes to post to after that, in their order: `tare`, `reset` and `level`.
    pub requests: Vec<&'static str>,
}

/// The client that has control.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Controller")]
pub struct ControlHolder {
    pub client: String,
    /// Whether a WebSocket holds its control.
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
    /// For the present length. Null without a tether.
    pub tension_pid: Option<Pid>,
    /// The keys of those that were not designed.
    pub chosen: Vec<&'static str>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Progress {
    pub name: String,
    /// Null before time zero.
    pub t_s: Option<f64>,
    pub duration_s: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct BuiltInScenario {
    pub name: &'static str,
    pub description: String,
}
