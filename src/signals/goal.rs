//! What the controller should do with the floater.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Level,
}
