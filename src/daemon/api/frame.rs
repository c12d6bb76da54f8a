//! The WebSocket's frames.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ShadowStatus, Signals, Status};
use crate::signals::{Mode, State};

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Frame<'a> {
    Status { status: &'a Status },
    Sample { clock_s: f64, state: State, mode: Mode, signals: &'a Signals, shadow: Option<ShadowStatus> },
    Event { clock_s: f64, event: &'a str, text: &'a str },
}
