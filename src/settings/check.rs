//! What a run must show in order to pass.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signals::Signal;

/// Bounds on a signal. A check with no samples fails.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub signal: Signal,
}
