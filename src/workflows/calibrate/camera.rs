//! Calibrates the camera's transform from sightings of the floater at known points.

use nalgebra::{Matrix2, Rotation2};

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::statistics::rms;
use crate::report::number::{rounded, significant};
use crate::settings::{Bench, Camera};
use crate::signals::Vec2;

/// The least spread of the points across their best-fit line. With less, a transform cannot be distinguished
/// from its mirror image.
const MIN_BREADTH_M: f64 = 0.015;
/// The accuracy of placing the floater by hand. The old scale is kept if the new one moves no point by more
/// than this.
const PLACING_ERROR_M: f64 = 0.001;
const TETHER_MARGIN_M: f64 = 0.05;

/// The default points: the corners, where two rails locate the floater. A corner beyond the tether's reach is
/// replaced by the middle of its rail.
pub fn usual_points_m(bench: &Bench) -> Vec<Vec2> {
    let (reach_m, tether) = (bench.reach_m(), &bench.tether);
    let is_reached = |point_m: &Vec2| {
        !tether.attached || (point_m - Vec2::from(tether.anchor_m)).norm() < tether.length_m - TETHER_MARGIN_M
    };
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(Vec2::from);
    (corners.iter().map(|corner| corner.component_mul(&reach_m).map(|m| rounded(m, 4))))
        .filter_map(|corner_m| [corner_m, Vec2::new(0.0, corner_m.y)].into_iter().find(is_reached))
        .collect()
}

/// Why a set of points cannot determine a transform.
#[derive(Debug, thiserror::Error)]
pub enum PointsError {
    #[error(
        "({}, {}) is off the table; give metres from its centre, within ±{} and ±{}",
        point_m.x, point_m.y, half_m.x, half_m.y
    )]
    OffTable { point_m: Vec2, half_m: Vec2 },
    #[error("the points are in a line; give at least three with --point, spread over the table")]
    InALine,
    #[error("({}, {}) repeats the point before it; leave it out", point_m.x, point_m.y)]
    Repeated { point_m: Vec2 },
}

pub fn check_points(bench: &Bench, points_m: &[Vec2]) -> Result<(), PointsError> {
    let half_m = Vec2::from(bench.table.size_m) / 2.0;
    if let Some(point_m) = points_m.iter().find(|point_m| (point_m.abs() - half_m).max() > 0.0) {
        return Err(PointsError::OffTable { point_m: *point_m, half_m });
    }
    let scatter_m2: Matrix2<f64> = centred(points_m).1.iter().map(|arm_m| arm_m * arm_m.transpose()).sum();
    if points_m.len() < 3
        || scatter_m2.symmetric_eigenvalues().min() < points_m.len() as f64 * MIN_BREADTH_M.powi(2)
    {
        return Err(PointsError::InALine);
    }
    match points_m.windows(2).find(|pair| (pair[1] - pair[0]).norm() < MIN_BREADTH_M) {
        Some(pair) => Err(PointsError::Repeated { point_m: pair[1] }),
        None => Ok(()),
    }
}

/// A transform from the camera's frame to the table's, and its residual at each point.
struct Transform {
    mirror: bool,
    scale: f64,
    rotation_rad: f64,
    offset_m: Vec2,
    residuals_m: Vec<f64>,
}

impl Transform {
    /// Fits the transform by least squares, in closed form.
    fn fit(mirror: bool, old_scale: f64, seen: &[Vec2], points_m: &[Vec2]) -> Self {
        let seen: Vec<_> =
            seen.iter().map(|seen| Vec2::new(seen.x, if mirror { -seen.y } else { seen.y })).collect();
        let ((seen_centre, seen_arms), (centre_m, arms_m)) = (centred(&seen), centred(points_m));
        let pairs = || seen_arms.iter().zip(&arms_m);
        let turn: Vec2 = pairs().map(|(seen, arm_m)| Vec2::new(seen.dot(arm_m), seen.perp(arm_m))).sum();
        let fitted = turn.norm() / seen_arms.iter().map(Vec2::norm_squared).sum::<f64>();
        let matters = seen_arms.iter().any(|arm| arm.norm() * (fitted - old_scale).abs() > PLACING_ERROR_M);
        let (scale, rotation_rad) = (if matters { fitted } else { old_scale }, turn.y.atan2(turn.x));
        let placed_m = |seen: &Vec2| Rotation2::new(rotation_rad) * seen * scale;
        let residuals_m = pairs().map(|(seen, arm_m)| (placed_m(seen) - arm_m).norm()).collect();
        Self { mirror, scale, rotation_rad, offset_m: centre_m - placed_m(&seen_centre), residuals_m }
    }

    fn rms_m(&self) -> f64 {
        rms(self.residuals_m.iter().copied())
    }
}

/// Fits the transform. `seen` is in the camera's own frame, and `points_m` have passed [`check_points`].
pub fn fit(
    camera: &Camera,
    seen: &[Vec2],
    points_m: &[Vec2],
    tolerance_m: f64,
) -> Result<Calibration, CalibrationError> {
    let [plain, mirrored] =
        [false, true].map(|mirror| Transform::fit(mirror, camera.scale.unwrap_or(1.0), seen, points_m));
    let best = if mirrored.rms_m() < plain.rms_m() { mirrored } else { plain };
    let misses: Vec<_> =
        best.residuals_m.iter().map(|residual_m| format!("{:.1}", residual_m * 1e3)).collect();
    let misses = misses.join(", ");
    if !best.residuals_m.iter().all(|residual_m| *residual_m <= tolerance_m) {
        return Err(Implausible::PointsMissed { misses_mm: misses, tolerance_mm: tolerance_m * 1e3 }.into());
    }

    let mut calibration = Calibration::default();
    calibration.change("camera.mirror", camera.mirror, best.mirror);
    calibration.change("camera.scale", camera.scale, significant(best.scale, 6));
    calibration.change(
        "camera.rotation_deg",
        camera.rotation_deg,
        rounded(best.rotation_rad.to_degrees(), 3),
    );
    calibration.change(
        "camera.offset_m",
        camera.offset_m,
        [0, 1].map(|axis| rounded(best.offset_m[axis], 5)),
    );
    calibration.figure("residual_m", best.rms_m());
    calibration.figure("residuals_m", &best.residuals_m);
    calibration
        .notes
        .push(format!("The residual is {:.2} mm rms; by point, {misses} mm.", best.rms_m() * 1e3));
    Ok(calibration)
}

fn centred(points: &[Vec2]) -> (Vec2, Vec<Vec2>) {
    let centre = points.iter().sum::<Vec2>() / points.len() as f64;
    (centre, points.iter().map(|point| point - centre).collect())
}
