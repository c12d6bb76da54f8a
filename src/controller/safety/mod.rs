//! The fault monitors, the limits, the brake, and the table of faults and responses. Pure.
//!
//! The monitors report [`Findings`] in every cycle, whatever the state. The [`Latch`] decides which of them
//! are kept, and the cycle's state machine decides the response.

mod brake;
mod contact;
mod drives;
mod external;
mod findings;
mod latch;
mod limiter;
mod liveness;
mod load;
mod motion;
mod pose;
mod spool;
mod table;
mod thrust;
mod timing;

pub use brake::Brake;
pub use contact::ContactWatch;
pub use drives::{DriveWatch, NEARLY_LEVEL_DEG};
pub use external::{ExternalWatch, SpoolSteering};
pub use findings::Findings;
pub use latch::Latch;
pub use limiter::TiltLimiter;
pub use liveness::Liveness;
pub use load::LoadWatch;
pub use motion::{MotionWatch, RAIL_MARGIN_M, SNAP_SHARE, off_table};
pub use pose::PoseWatch;
pub use spool::{SpoolPace, SpoolRamp};
pub use table::{Clearing, Response, advice, rule};
pub use thrust::{TorqueWatch, after_worst_thrust, limited_thrust, with_thrust_ended};
pub use timing::TimingWatch;
