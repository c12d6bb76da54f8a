//! The Thomas algorithm for a symmetric tridiagonal system, run from both ends at once.
//!
//! Equation `i` is `diagonal` × xᵢ − `coupling` × xᵢ₊₁ − (the last equation's `coupling`) × xᵢ₋₁ = `known`.
//! The unknowns are numbers or vectors.

use std::ops::{Add, Mul};

use crate::plants::twin::space::{Pair, Swap};

pub trait Unknown: Copy + Swap + Add<Output = Self> + Mul<Pair, Output = Self> {}

impl<T: Copy + Swap + Add<Output = T> + Mul<Pair, Output = T>> Unknown for T {}

/// An elimination in progress: what the equations so far add to the next one.
#[derive(Default)]
pub struct Elimination<T> {
    softening: Pair,
    carried: T,
}

impl<T: Unknown> Elimination<T> {
    /// Eliminates the next unknown.
    #[inline(always)]
    pub fn eliminate(&mut self, diagonal: Pair, coupling: Pair, known: T) -> Follower<T> {
        let pivot = diagonal - self.softening;
        let over_pivot = Pair::ONE / pivot;
        let alone = (known + self.carried) * over_pivot;
        // The next step waits for this, so it has a division of its own instead of a further multiplication.
        *self = Self { softening: coupling * coupling / pivot, carried: alone * coupling };
        Follower { alone, share: coupling * over_pivot }
    }

    /// Solves for an unknown on which both ends meet.
    #[inline(always)]
    pub fn meet(&self, diagonal: Pair, known: T) -> T {
        let pivot = diagonal - (self.softening + self.softening.swapped());
        (known + (self.carried + self.carried.swapped())) * (Pair::ONE / pivot)
    }
}

/// An eliminated unknown, whose value follows from the next one's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Follower<T> {
    alone: T,
    share: Pair,
}

impl<T: Unknown> Follower<T> {
    #[inline(always)]
    pub fn given(&self, next: T) -> T {
        self.alone + next * self.share
    }

    /// The next unknown, if that is this one of the other lane: the two ends meet between them.
    #[inline(always)]
    pub fn opposite(&self) -> T {
        let over_pivot = Pair::ONE / (Pair::ONE - self.share * self.share.swapped());
        (self.given(self.alone.swapped()) * over_pivot).swapped()
    }
}
