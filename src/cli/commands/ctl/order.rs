//! The `ctl` subcommands that each send one request. The daemon validates their values.

use serde_json::{Value, json};

use crate::cli::Failure;
use crate::cli::numbers::finite;
use crate::cli::options::variant;
use crate::signals::{PlantKind, PositionLaw};

#[derive(clap::Subcommand)]
pub enum Order {
    /// Arm the controller and start a recording
    Arm,
    /// Halt the spool, brake the floater and level the table
    Stop,
    /// Halt every drive where it is, and latch a fault
    EmergencyStop,
    /// Stop, and wait until the legs are level
    Level,
    /// Clear the faults whose causes have gone
    Reset,
    /// Move the floater to a position
    #[command(allow_negative_numbers = true)]
    Position {
        /// Metres from the table's centre; +x points away from the anchor
        #[arg(value_parser = finite)]
        x_m: f64,
        /// Metres from the table's centre; +y is to the left of +x, seen from above
        #[arg(value_parser = finite)]
        y_m: f64,
        /// The position control law
        #[arg(long, value_parser = variant::<PositionLaw>())]
        controller: Option<PositionLaw>,
        /// Ramp to the target over this many seconds
        #[arg(long, value_parser = finite)]
        ramp_s: Option<f64>,
    },
    /// Tilt the table manually. The bench stops 10 s after this client's last request
    #[command(allow_negative_numbers = true)]
    Tilt {
        /// The angle about x. A positive roll accelerates the floater toward −y
        #[arg(value_parser = finite)]
        roll_deg: f64,
        /// The angle about y. A positive pitch accelerates the floater toward +x, away from the anchor
        #[arg(value_parser = finite)]
        pitch_deg: f64,
    },
    /// Hold a tension
    Tension {
        /// The tension in newtons, at bench scale
        #[arg(value_parser = finite)]
        tension_n: f64,
    },
    /// Emulate orbital forces on the floater
    Orbit {
        /// The orbit's angular rate, in bench time
        #[arg(value_parser = finite)]
        mean_motion_rad_s: f64,
    },
    /// Move the spool to a free length
    Spool {
        /// The tether's unstretched length, measured to the floater's centre
        #[arg(value_parser = finite)]
        length_m: f64,
        /// The spool's speed, positive whether it pays out or reels in
        #[arg(value_parser = finite)]
        speed_m_s: f64,
    },
    /// Send any scenario step, such as '{"mode": "level"}'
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
        /// The note's text; quote it if it has spaces
        text: String,
    },
    /// Inject a failure into the twin or the emulator
    #[command(allow_negative_numbers = true)]
    Inject {
        /// The kind of failure, such as silence, alarm or push
        kind: String,
        /// The device that fails, such as camera, load_cell or roll
        device: Option<String>,
        /// How long the failure lasts [default: indefinitely]
        #[arg(long, value_parser = finite)]
        duration_s: Option<f64>,
        /// The size of the failure, in a unit that depends on its kind
        #[arg(long, value_parser = finite)]
        amount: Option<f64>,
    },
    /// End injected failures
    EndInjection {
        /// The kind of failure to end, such as silence [default: all]
        kind: Option<String>,
        /// The device whose failures to end, such as camera [default: all]
        device: Option<String>,
    },
    /// Switch to another plant. The bench must not be armed
    Plant {
        #[arg(value_parser = variant::<PlantKind>())]
        plant: PlantKind,
    },
    /// Take or renew the control lease
    Control {
        /// Take control even if another client has it
        #[arg(long)]
        force: bool,
    },
    /// Release the control lease
    Release,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Gains {
    /// The LQR's weights on position, velocity and effort, for both axes
    #[arg(long, num_args = 3, value_names = ["POSITION", "VELOCITY", "EFFORT"], value_parser = finite)]
    lqr: Vec<f64>,
    /// The position PID's gains, from an error in metres to a bench acceleration in m/s²
    #[arg(long, num_args = 3, value_names = ["KP", "KI", "KD"], value_parser = finite)]
    position_pid: Vec<f64>,
    /// The tension PID's gains, from an error in newtons to a bench acceleration in m/s²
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
