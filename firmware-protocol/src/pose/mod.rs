//! Pose sensors. In every format a lost body has the pose `None`, however the sender indicates the loss.

pub mod json;
pub mod natnet;
pub mod vicon;

/// A pose in the plane of the table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PlanarPose {
    /// Position along x.
    pub x_m: f64,
    /// Position along y.
    pub y_m: f64,
    /// The heading, anticlockwise from x as seen from above.
    pub yaw_rad: f64,
}

impl PlanarPose {
    pub(crate) fn is_finite(&self) -> bool {
        self.x_m.is_finite() && self.y_m.is_finite() && self.yaw_rad.is_finite()
    }
}
