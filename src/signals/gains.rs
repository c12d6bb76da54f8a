//! Coefficients, designed off the cycle's thread and swapped in whole.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gains {}
