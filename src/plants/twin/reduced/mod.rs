//! The bench's physics, held against what a run measured.
//!
//! A floater left to a model drifts away without bound, so a model is only ever trusted for a
//! second or two. Its state is fitted to a [`Window`] of the [`History`], and a [`Rollout`] goes on
//! from there on the legs and the spool alone. The shadow, the prediction error and the
//! identification are all made of these.

mod cause;
mod history;
mod model;
mod parameter;
mod piecewise;
mod rollout;
mod window;

pub use cause::Cause;
pub use history::{History, Input};
pub use model::{Launch, Mechanism, Physics, Reduced};
pub use parameter::Parameter;
pub use rollout::Rollout;
pub use window::{Linearised, Noise, PLAY_MEMORY_S, Window};

/// How much of the past a forecast's starting state is fitted to.
pub const ANCHOR_S: f64 = 1.0;
/// How far a forecast runs before it is anchored again.
pub const HORIZON_S: f64 = 1.0;
