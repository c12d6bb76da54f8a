//! A cache of the latest designs. The runs of a sweep mostly ask for the same ones.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::controller::design::{Design, DesignInputs};
use crate::plants::hardware::locked;
use crate::settings::Problem;

/// Enough for a scenario of many steps.
const CAPACITY: usize = 32;

static RECENT: Mutex<VecDeque<(DesignInputs, Design)>> = Mutex::new(VecDeque::new());

/// The same as [`DesignInputs::design`].
pub fn cached_design(inputs: DesignInputs) -> Result<Design, Problem> {
    if let Some((_, design)) = locked(&RECENT).iter().find(|(known, _)| *known == inputs) {
        return Ok(design.clone());
    }
    let design = inputs.design()?;
    let mut recent = locked(&RECENT);
    recent.truncate(CAPACITY - 1);
    recent.push_front((inputs, design.clone()));
    Ok(design)
}
