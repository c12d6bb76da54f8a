//! A reduced model of the bench, for comparison with a run's measurements.
//!
//! An open-loop floater drifts without bound, so the model is trusted for only a second or two. Its initial
//! state is fitted to a [`Window`] of the [`History`], and a [`Rollout`] then simulates from there with only
//! the legs and the spool as inputs. The shadow twin, the prediction error and the identification are all
//! built on this.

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

/// The length of history to which a forecast's initial state is fitted.
pub const ANCHOR_S: f64 = 1.0;
/// How long a forecast runs before its state is fitted again.
pub const HORIZON_S: f64 = 1.0;
