//! The signals that the shadow twin adds to a run.

use std::fmt;

use super::{Row, SignalError, SignalName, SignalTable};

const fn define(name: &str, meaning: &'static str) -> (SignalName, &'static str) {
    (SignalName::literal(name), meaning)
}

/// The signals' names and meanings, in the order of [`ShadowSample::values`].
const SIGNALS: [(SignalName, &str); 9] = [
    define("shadow_x_m", "The shadow twin's x"),
    define("shadow_y_m", "The shadow twin's y"),
    define("shadow_tension_n", "The shadow twin's tension"),
    define("residual_x_m", "Measured x minus the shadow twin's"),
    define("residual_y_m", "Measured y minus the shadow twin's"),
    define("residual_tension_n", "Measured tension minus the shadow twin's"),
    define("residual_rms_m", "RMS of the position residual over the last few seconds"),
    define("residual_rms_n", "RMS of the tension residual over the last few seconds"),
    define("shadow_warning", "1 while the bench does not behave as its file says, else 0"),
];

/// The shadow twin's output at one cycle. A residual is the latest measurement minus the shadow's prediction.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ShadowSample {
    /// The x of the shadow's floater, as the camera would measure it now.
    pub x_m: f64,
    pub y_m: f64,
    pub tension_n: f64,
    pub residual_x_m: f64,
    pub residual_y_m: f64,
    /// The tension residual, or `None` without a load-cell reading.
    pub residual_tension_n: Option<f64>,
    /// The RMS of the position residual over the last few seconds.
    pub position_rms_m: f64,
    /// The RMS of the tension residual, or zero without a load-cell reading.
    pub tension_rms_n: f64,
    /// Whether the residuals show that the bench does not match its bench file.
    pub warning: bool,
}

impl ShadowSample {
    pub fn add_signals(table: &mut SignalTable) -> Result<(), SignalError> {
        SIGNALS.iter().try_for_each(|(name, meaning)| table.add(name, meaning).map(drop))
    }

    pub fn is_signal(name: SignalName) -> bool {
        SIGNALS.iter().any(|(own, _)| *own == name)
    }

    /// Reads the sample from a row. Returns `None` if the run has no shadow twin, or if the shadow was not
    /// tracking the bench at this row.
    pub fn read(table: &SignalTable, row: &Row) -> Option<Self> {
        let value = |index: usize| row.get(table.find(SIGNALS[index].0)?);
        Some(Self {
            x_m: value(0)?,
            y_m: value(1)?,
            tension_n: value(2)?,
            residual_x_m: value(3)?,
            residual_y_m: value(4)?,
            residual_tension_n: value(5),
            position_rms_m: value(6)?,
            tension_rms_n: value(7).unwrap_or(0.0),
            warning: value(8)? != 0.0,
        })
    }

    pub fn write(&self, table: &SignalTable, row: &mut Row) {
        for ((name, _), (_, value)) in SIGNALS.iter().zip(self.values()) {
            if let Some(signal) = table.find(*name) {
                row[signal] = value.unwrap_or(f64::NAN);
            }
        }
    }

    /// Each value with its key on a recording's `/shadow` topic.
    pub fn values(&self) -> [(&'static str, Option<f64>); 9] {
        [
            ("x_m", Some(self.x_m)),
            ("y_m", Some(self.y_m)),
            ("tension_n", Some(self.tension_n)),
            ("residual_x_m", Some(self.residual_x_m)),
            ("residual_y_m", Some(self.residual_y_m)),
            ("residual_tension_n", self.residual_tension_n),
            ("position_rms_m", Some(self.position_rms_m)),
            ("tension_rms_n", self.residual_tension_n.and(Some(self.tension_rms_n))),
            ("warning", Some(u8::from(self.warning).into())),
        ]
    }
}

/// The message for the operator when the warning begins.
impl fmt::Display for ShadowSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the bench has left its shadow twin, by {:.1} mm and {:.1} mN rms",
            self.position_rms_m * 1e3,
            self.tension_rms_n * 1e3
        )
    }
}
