//! The subcommands that are one request each. The daemon checks their values.

use serde_json::{Value, json};

use crate::cli::Failure;
use crate::cli::numbers::finite;
use crate::cli::options::variant;
use crate::signals::{PlantKind, PositionLaw};

#[derive(clap::Subcommand)]
pub enum Order {
    /// Arm, and start a recording
    Arm,
    /// Halt the spool, brake and level
    Stop,
    /// Halt every drive where it is, and latch a fault
    EmergencyStop,
    /// Stop, and wait until the legs are level
    Level,
    /// Clear the faults whose causes have gone
    Reset,
    /// Go to a position
    #[command(allow_negative_numbers = true)]
    Position {
        /// From the table's centre, away from the anchor
        #[arg(value_parser = finite)]
        x_m: f64,
        /// To the left of x, seen from above
        #[arg(value_parser = finite)]
        y_m: f64,
        /// The position law
        #[arg(long, value_parser = variant::<PositionLaw>())]
        controller: Option<PositionLaw>,
        /// Get there steadily over this time
        #[arg(long, value_parser = finite)]
        ramp_s: Option<f64>,
    },
    /// Tilt the table by hand. It stops 10 s after this client's last request
    #[command(allow_negative_numbers = true)]
    Tilt {
        /// About x. A positive roll pushes the floater toward −y
        #[arg(value_parser = finite)]
        roll_deg: f64,
        /// About y. A positive pitch pushes it toward +x, away from the anchor
        #[arg(value_parser = finite)]
        pitch_deg: f64,
    },
    /// Hold a tension
    Tension {
        /// In newtons, on the bench
        #[arg(value_parser = finite)]
        tension_n: f64,
    },
    /// Leave the floater to orbital forces
    Orbit {
        /// The orbit's angular rate, in bench time
        #[arg(value_parser = finite)]
        mean_motion_rad_s: f64,
    },
    /// Move the spool to a free length
    Spool {
        /// Unstretched, to the floater's centre
        #[arg(value_parser = finite)]
        length_m: f64,
        /// Positive in either direction
        #[arg(value_parser = finite)]
        speed_m_s: f64,
    },
    /// Take any step that a scenario could, such as '{"mode": "level"}'
    Step {
        /// The keys of a scenario's `[[step]]`, without `at_s`
        #[arg(value_name = "JSON")]
        step: String,
    },
    /// Apply gains, or preview their margins
    Gains(Gains),
    /// Take the load cell's reading as zero
    Tare,
    /// Stop the scenario that is running
    Abort,
    /// Write a note into the recording
    Note {
        /// Quoted, if it has spaces
        text: String,
    },
    /// Inflict a failure on the twin or the emulator
    #[command(allow_negative_numbers = true)]
    Inject {
        /// Such as silence, alarm or push
        kind: String,
        /// Such as camera, load_cell or roll
        device: Option<String>,
        /// How long it lasts [default: for good]
        #[arg(long, value_parser = finite)]
        duration_s: Option<f64>,
        /// How much, in the unit that the kind names
        #[arg(long, value_parser = finite)]
        amount: Option<f64>,
    },
    /// End injected failures
    EndInjection {
        /// Such as silence [default: all]
        kind: Option<String>,
        /// Such as camera [default: all]
        device: Option<String>,
    },
    /// Swap the plant, while not armed
    Plant {
        #[arg(value_parser = variant::<PlantKind>())]
        plant: PlantKind,
    },
    /// Take control, or renew it
    Control {
        /// Even from another client
        #[arg(long)]
        force: bool,
    },
    /// Give control up
    Release,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Gains {
    /// The LQR's weights on position, velocity and effort, for both axes
    #[arg(long, num_args = 3, value_names = ["POSITION", "VELOCITY", "EFFORT"], value_parser = finite)]
    lqr: Vec<f64>,
    /// The position PID's gains, giving bench m/s² from metres
    #[arg(long, num_args = 3, value_names = ["KP", "KI", "KD"], value_parser = finite)]
    position_pid: Vec<f64>,
    /// The tension PID's gains, giving bench m/s² from newtons
    #[arg(long, num_args = 3, value_names = ["KP", "KI", "KD"], value_parser = finite)]
    tension_pid: Vec<f64>,
    /// Design the gains that are not given, instead of keeping earlier choices
    #[arg(long)]
    designed: bool,
    /// Show the margins, and change nothing
    #[arg(long)]
    preview: bool,
}

impl Order {
    pub fn needs_control(&self) -> bool {
        use Order::*;
        !matches!(
            self,
            Stop | EmergencyStop
                | Level
                | Abort
                | Note { .. }
                | Release
                | Gains(self::Gains { preview: true, .. })
        )
    }

    pub fn request(&self) -> Result<(&'static str, Value), Failure> {
        let bare = |path| (path, json!({}));
        Ok(match self {
            Self::Arm => bare("/arm"),
            Self::Stop => bare("/stop"),
            Self::EmergencyStop => bare("/emergency-stop"),
            Self::Level => bare("/level"),
            Self::Reset => bare("/reset"),
            Self::Tare => bare("/tare"),
            Self::Abort => bare("/scenario/abort"),
            Self::Release => bare("/control/release"),
            Self::Position { x_m, y_m, controller, ramp_s } => (
                "/step",
                json!({"mode": "position", "target_m": [x_m, y_m], "controller": controller, "ramp_s": ramp_s}),
            ),
            Self::Tilt { roll_deg, pitch_deg } => {
                ("/step", json!({"mode": "tilt", "roll_deg": roll_deg, "pitch_deg": pitch_deg}))
            }
            Self::Tension { tension_n } => ("/step", json!({"mode": "tension", "tension_n": tension_n})),
            Self::Orbit { mean_motion_rad_s } => {
                ("/step", json!({"mode": "orbit", "mean_motion_rad_s": mean_motion_rad_s}))
            }
            Self::Spool { length_m, speed_m_s } => {
                ("/step", json!({"length_m": length_m, "spool_speed_m_s": speed_m_s}))
            }
            Self::Step { step } => {
                let not_json = |error| Failure::bad_input(format_args!("the step is not JSON: {error}"));
                ("/step", serde_json::from_str(step).map_err(not_json)?)
            }
            Self::Gains(gains) => (if gains.preview { "/gains/preview" } else { "/gains" }, gains.body()),
            Self::Note { text } => ("/note", json!({"text": text})),
            Self::Inject { kind, device, duration_s, amount } => (
                "/inject",
                json!({"kind": kind, "device": device, "duration_s": duration_s, "amount": amount}),
            ),
            Self::EndInjection { kind, device } => ("/inject/end", json!({"kind": kind, "device": device})),
            Self::Plant { plant } => ("/plant", json!({"plant": plant})),
            Self::Control { force } => ("/control", json!({"force": force})),
        })
    }
}

impl Gains {
    fn body(&self) -> Value {
        let pid =
            |gains: &[f64]| gains.last_chunk().map(|[kp, ki, kd]| json!({"kp": kp, "ki": ki, "kd": kd}));
        let lqr = (self.lqr.last_chunk())
            .map(|[position, velocity, effort]| json!({"q": [position, position, velocity, velocity], "r": [effort, effort]}));
        json!({"lqr": lqr, "position_pid": pid(&self.position_pid), "tension_pid": pid(&self.tension_pid), "designed": self.designed})
    }
}
