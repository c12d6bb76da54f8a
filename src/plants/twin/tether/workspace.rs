//! The buffers that a step works in. They are kept between steps, so that a step allocates nothing.

use super::tridiagonal::{Eliminated, Support};
use crate::plants::twin::space::{Pair, Vec3};

/// Working space for the nodes `i` places from the tip and from the anchor, and for the segments
/// that lead from them toward the middle. If the count is odd, both end on the same segment.
#[derive(Debug, Clone, Copy, Default)]
pub struct Workspace {
    pub support: Support,
    pub direction: Vec3<Pair>,
    pub over_span_m: Pair,
    /// 1 / α, with the damper's share.
    pub stiffness_n_m: Pair,
    /// C, less the stretch that the damper holds.
    pub stretch_m: Pair,
    pub eliminated: Eliminated,
    /// What one newton of extra pull in every segment adds to the elimination.
    pub per_pull: Vec3<Pair>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Contact {
    pub node: usize,
    pub normal: Vec3,
    /// At the start of the step: negative if the node has yet to land.
    pub depth_m: f64,
    pub along_n_m: f64,
    pub across_n_m: f64,
    pub with_floater: bool,
}
