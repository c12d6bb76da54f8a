//! The settings of the external control law: how it is reached, and how it is timed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::settings::Problem;
use crate::signals::{MAX_LOGGED, is_default};

/// Your own control law, to which a step with `mode = "external"` hands over. A scenario cannot name it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExternalController {
    /// The program and its arguments. It is started in the folder of the file that names it.
    #[schemars(length(min = 1))]
    pub command: Option<Vec<String>>,
    /// The address and port at which a running law receives datagrams. Give it instead of `command`.
    pub udp: Option<String>,
    /// With `udp`, the local address and port at which replies are received. The default is a free port.
    pub listen: Option<String>,
    /// With `udp`, the address that replies come from, if it is not `udp`. Port 0 matches any port.
    pub reply_from: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub format: MessageFormat,
    /// With `format = "f64"`, the names of the logged values at the end of each reply.
    #[schemars(length(max = MAX_LOGGED))]
    pub log: Option<Vec<String>>,
    /// The number of observations per second. It must divide `loop.rate_hz`, which is the default.
    #[schemars(range(min = 0.1, max = 1000))]
    pub rate_hz: Option<f64>,
    /// The least time from an observation until its reply takes effect, on every plant. The default is one
    /// cycle.
    #[schemars(range(min = 0, max = 10))]
    pub delay_s: Option<f64>,
    /// How long the law may leave an observation unanswered before the fault `controller_late`.
    #[schemars(range(min = 0.001, max = 10))]
    pub deadline_s: f64,
    /// The wall-clock time that the law may take to answer the hello, or an observation in lockstep.
    #[schemars(range(min = 0.01, max = 604_800))]
    pub timeout_s: f64,
}

/// The encoding of the messages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageFormat {
    /// One JSON object.
    #[default]
    Json,
    /// Packed little-endian doubles, over UDP.
    F64,
}

impl Default for ExternalController {
    fn default() -> Self {
        Self {
            command: None,
            udp: None,
            listen: None,
            reply_from: None,
            format: MessageFormat::Json,
            log: None,
            rate_hz: None,
            delay_s: None,
            deadline_s: 0.1,
            timeout_s: 10.0,
        }
    }
}

impl ExternalController {
    /// The keys that say how a law is reached over UDP.
    pub const UDP_KEYS: [&str; 5] = ["udp", "listen", "reply_from", "format", "log"];

    /// The command line or the address, if there is a law.
    pub fn name(&self) -> Option<String> {
        let quoted =
            |words: &Vec<String>| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        self.command.as_ref().map(quoted).or_else(|| self.udp.clone())
    }

    /// The time between two observations.
    pub fn period_s(&self, loop_hz: f64) -> f64 {
        self.rate_hz.map_or(1.0, |rate_hz| (loop_hz / rate_hz).round().max(1.0)) / loop_hz
    }

    /// The least number of cycles from an observation to the effect of its reply.
    pub fn delay_cycles(&self, loop_hz: f64) -> f64 {
        (self.delay_s.unwrap_or(0.0) * loop_hz - 1e-6).ceil().max(1.0)
    }

    pub(super) fn validate(&self, loop_hz: f64) -> Result<(), Problem> {
        let refuse = |key: &str, what: &str, remedy: &str| {
            Err(Problem::new(format!("controller.{key}"), what, remedy))
        };
        let is_packed = self.format == MessageFormat::F64;
        let of_udp = [
            ("listen", self.listen.is_some()),
            ("reply_from", self.reply_from.is_some()),
            ("format", is_packed),
        ];
        if self.command.is_some() && self.udp.is_some() {
            return refuse("udp", "`command` is given too", "keep one of the two");
        }
        if let Some((key, _)) = of_udp.into_iter().find(|(_, is_given)| *is_given && self.udp.is_none()) {
            return refuse(key, "it means nothing without `udp`", "remove it, or set controller.udp");
        }
        if self.log.is_some() && !is_packed {
            return refuse(
                "log",
                "it is only for format = \"f64\"",
                "name the values in the reply to the hello",
            );
        }
        let possible_hz = 1.0 / self.period_s(loop_hz);
        if let Some(rate_hz) = self.rate_hz.filter(|rate_hz| (rate_hz / possible_hz - 1.0).abs() > 1e-3) {
            let what = format!("{rate_hz} Hz does not divide the loop's {loop_hz} Hz");
            return refuse("rate_hz", &what, &format!("use {possible_hz:.3}, or change loop.rate_hz"));
        }
        if let Some(delay_s) = self.delay_s.filter(|delay_s| *delay_s > self.deadline_s) {
            let what =
                format!("{delay_s} s would make every reply miss the deadline of {} s", self.deadline_s);
            return refuse("delay_s", &what, "shorten it, or raise controller.deadline_s");
        }
        Ok(())
    }
}
