//! A cache of the latest designs. The runs of a sweep mostly ask for the same ones.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::controller::design::{Design, DesignInputs};
use crate::plants::hardware::locked;
use crate::settings::Problem;

/// Enough for a scenario of many steps.
const CAPACITY: usize = 32;

static RECENT: Mutex<VecDeque<(DesignInputs, Design)>> = Mutex::new(VecDeque::new());

/// The design for `inputs`, from the cache as far as possible.
pub fn cached_design(inputs: DesignInputs) -> Result<Design, Problem> {
    let find = |matches: fn(&DesignInputs, &DesignInputs) -> bool| {
        locked(&RECENT).iter().find(|(known, _)| matches(known, &inputs)).map(|(_, design)| design.clone())
    };
    if let Some(design) = find(DesignInputs::eq) {
        return Ok(design);
    }
    let position = find(DesignInputs::shares_position_loops).map_or_else(|| inputs.position_loops(), Ok)?;
    let design = inputs.with_tension_loop(position);
    let mut recent = locked(&RECENT);
    recent.truncate(CAPACITY - 1);
    recent.push_front((inputs, design.clone()));
    Ok(design)
}
