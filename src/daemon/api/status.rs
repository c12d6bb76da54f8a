//! Where the daemon stands.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ShadowStatus, Signals, StoredRun};
use crate::settings::{Bench, LqrWeights, Step};
use crate::signals::{Device, Fault, Health, LinkStatus, Mode, Pid, PlantKind, State, Timing};

#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub version: &'static str,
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
    pub control: Option<ControlHolder>,
    pub devices: Vec<DeviceHealth>,
    pub timing: Timing,
    pub signals: Signals,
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
    /// Those that this bench can be swapped to.
    pub plants: Vec<PlantKind>,
    pub bench_file: Option<String>,
    pub bench: Geometry,
    pub warnings: Vec<String>,
    pub gains: GainsInUse,
    /// The load cell's reading that counts as zero.
    pub tare_n: f64,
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
}

#[derive(Serialize, JsonSchema)]
pub struct LatchedFault {
    pub name: Fault,
    pub device: Option<Device>,
    /// What happened, and what to do.
    pub advice: &'static str,
    pub clearing: String,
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

#[derive(Default, Clone, Serialize, JsonSchema)]
pub struct Geometry {
    pub rate_hz: f64,
    /// Between the rails.
    pub size_m: [f64; 2],
    /// How far the floater's centre can go from the table's.
    pub reach_m: [f64; 2],
    pub floater_diameter_m: f64,
    pub max_tilt_deg: f64,
    pub tether_attached: bool,
    pub anchor_m: [f64; 2],
    pub min_length_m: f64,
    pub max_length_m: f64,
    pub max_spool_speed_m_s: f64,
    pub max_tension_n: f64,
    pub max_speed_m_s: f64,
}

impl From<&Bench> for Geometry {
    fn from(bench: &Bench) -> Self {
        Self {
            rate_hz: bench.timing.rate_hz,
            size_m: bench.table.size_m,
            reach_m: bench.reach_m().into(),
            floater_diameter_m: bench.floater.diameter_m,
            max_tilt_deg: bench.table.max_tilt_deg,
            tether_attached: bench.tether.attached,
            anchor_m: bench.tether.anchor_m,
            min_length_m: bench.spool.min_length_m,
            max_length_m: bench.spool.capacity_m,
            max_spool_speed_m_s: bench.spool.max_speed_m_s,
            max_tension_n: bench.limits.tension_n,
            max_speed_m_s: bench.limits.speed_m_s,
        }
    }
}
