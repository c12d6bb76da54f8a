//! The buffers that a step works in. They are kept between steps, so that a step allocates nothing.
//!
//! Each step of an elimination waits for the one before it. So the chain is folded in two and eliminated from
//! both ends at once, one end in each lane of a [`Pair`], which halves that wait.

use super::block_tridiagonal::Eliminated;
use super::tridiagonal::Follower;
use crate::plants::twin::space::{Pair, Vec3};

/// The equations of the nodes `i` places from the tip and from the anchor, and of the segments that lead from
/// them toward the middle. If the count is odd, both lanes end on the same segment; if even, on the same node.
#[derive(Debug, Clone, Copy, Default)]
pub struct Row {
    /// The node's m / h², and the friction of any contact.
    pub inertia_n_m: Pair,
    /// The node's weight, its momentum ÷ h, and the push of any contact.
    pub force_n: Vec3<Pair>,
    /// `None` unless one of the two nodes is in contact.
    pub pressed: Option<Pressed>,
    pub direction: Vec3<Pair>,
    pub over_span_m: Pair,
    /// α, with the damper's share.
    pub compliance_m_n: Pair,
    /// C, less the stretch that the damper holds.
    pub stretch_m: Pair,
    /// The multiplier of the last step.
    pub multiplier_n: Pair,
}

impl Row {
    /// The segment's geometric stiffness, for a tension of at least `coming_n`.
    #[inline(always)]
    pub fn across_n_m(&self, coming_n: f64) -> Pair {
        self.multiplier_n.abs().fast_max(Pair::splat(coming_n)) * self.over_span_m
    }
}

/// The stiffness that a contact has along its normal, beyond what it has in every direction.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pressed {
    pub normal: Vec3<Pair>,
    pub extra_n_m: Pair,
    /// The share of a force along the normal that this stiffness takes up.
    pub share: Pair,
}

/// A row as the split solver has eliminated it.
#[derive(Debug, Clone, Copy, Default)]
pub struct SplitRow {
    pub multiplier_n: Follower<Pair>,
    pub solved_n: Pair,
    pub displacement_m: Follower<Vec3<Pair>>,
}

/// A row as the coupled solver has eliminated it.
#[derive(Debug, Clone, Copy, Default)]
pub struct CoupledRow {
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

/// A sum over the rows that counts a shared last segment once.
#[derive(Default)]
pub struct FoldedSum {
    all: Pair,
    last: Pair,
}

impl FoldedSum {
    #[inline(always)]
    pub fn add(&mut self, both: Pair) {
        self.all += both;
        self.last = both;
    }

    pub fn total(&self, count: usize) -> f64 {
        self.all.reduce_add() - if count % 2 == 1 { self.last.to_array()[1] } else { 0.0 }
    }
}
