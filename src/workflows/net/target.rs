//! The target's shape and motion.

use std::f64::consts::TAU;

use nalgebra::{IsometryMatrix3, Point3, Rotation3, vector};

use super::hull::Hull;
use super::mesh::Vec3;
use super::settings::TargetSettings;

/// A cylinder's rim is drawn, and its hull measured, as a polygon with this many sides.
const RIM_SIDES: usize = 240;

/// A position and an orientation.
pub type Pose = IsometryMatrix3<f64>;

#[derive(Clone, Copy)]
enum Shape {
    Box,
    Cylinder,
}

/// A box or a cylinder.
struct Part {
    shape: Shape,
    half_size_m: Vec3,
    /// The part's pose in the target's frame.
    pose: Pose,
}

/// A point's position relative to the nearest surface of a part.
pub struct Proximity {
    /// The signed distance to the surface, which is negative inside.
    pub distance_m: f64,
    /// The outward normal.
    pub normal: Vec3,
    /// The part's smallest dimension.
    pub thickness_m: f64,
}

impl Part {
    fn thickness_m(&self) -> f64 {
        2.0 * self.half_size_m.min()
    }

    fn proximity(&self, point_m: Point3<f64>) -> Proximity {
        let own_m = self.pose.inverse_transform_point(&point_m).coords;
        // How far the point lies beyond each of up to three mutually perpendicular faces.
        let beyond =
            |axis: usize| (own_m[axis].abs() - self.half_size_m[axis], Vec3::ith(axis, own_m[axis].signum()));
        let faces = match self.shape {
            Shape::Box => [beyond(0), beyond(1), beyond(2)],
            Shape::Cylinder => {
                let radial = vector![own_m.x, own_m.y, 0.0].try_normalize(0.0).unwrap_or(Vec3::x());
                [(radial.dot(&own_m) - self.half_size_m.x, radial), beyond(2), (f64::MIN, Vec3::zeros())]
            }
        };
        let outside_m: Vec3 = faces.iter().map(|(beyond_m, normal)| normal * beyond_m.max(0.0)).sum();
        let (distance_m, normal) = match outside_m.norm() {
            0.0 => faces
                .into_iter()
                .fold(faces[0], |nearest, face| if face.0 > nearest.0 { face } else { nearest }),
            distance_m => (distance_m, outside_m / distance_m),
        };
        Proximity { distance_m, normal: self.pose * normal, thickness_m: self.thickness_m() }
    }

    /// The part's outline: its two ends, and some lines between them.
    fn outline_m(&self) -> Vec<Vec<Vec3>> {
        let (rim, between): (Vec<_>, _) = match self.shape {
            Shape::Box => (vec![(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (1.0, 1.0)], 1),
            Shape::Cylinder => (
                (0..=RIM_SIDES).map(|side| (TAU * side as f64 / RIM_SIDES as f64).sin_cos()).collect(),
                RIM_SIDES / 12,
            ),
        };
        let at =
            |(x, y), z| (self.pose * Point3::from(self.half_size_m.component_mul(&vector![x, y, z]))).coords;
        let ends = [-1.0, 1.0].map(|z| rim.iter().map(|point| at(*point, z)).collect());
        let sides = rim[1..].iter().step_by(between).map(|point| vec![at(*point, -1.0), at(*point, 1.0)]);
        ends.into_iter().chain(sides).collect()
    }
}

/// A rigid body that stays in place and spins at a constant rate.
pub struct Target {
    parts: Vec<Part>,
    position_m: Vec3,
    spin_rad_s: Vec3,
    /// The target's convex hull, in its own frame.
    hull: Hull,
    /// The speed of its fastest point.
    pub top_speed_m_s: f64,
}

impl Target {
    /// Builds the target, or returns `None` if it has no parts.
    pub fn new(settings: &TargetSettings) -> Option<Self> {
        let part = |shape, size_m: [f64; 3], centre_m: [f64; 3], rotation_deg: [f64; 3]| {
            let [roll, pitch, yaw] = rotation_deg.map(f64::to_radians);
            let pose = Pose::from_parts(centre_m.into(), Rotation3::from_euler_angles(roll, pitch, yaw));
            Part { shape, half_size_m: Vec3::from(size_m) / 2.0, pose }
        };
        let boxes =
            settings.boxes.iter().map(|one| part(Shape::Box, one.size_m, one.centre_m, one.rotation_deg));
        let cylinders = settings.cylinders.iter().map(|one| {
            part(
                Shape::Cylinder,
                [one.diameter_m, one.diameter_m, one.length_m],
                one.centre_m,
                one.rotation_deg,
            )
        });
        let parts: Vec<_> = boxes.chain(cylinders).collect();
        let points_m: Vec<_> = parts.iter().flat_map(Part::outline_m).flatten().collect();
        let spin_rad_s = Vec3::from(settings.spin_deg_s.map(f64::to_radians));
        let top_speed_m_s =
            points_m.iter().map(|point_m| spin_rad_s.cross(point_m).norm()).reduce(f64::max)?;
        Some(Self {
            parts,
            position_m: settings.position_m.into(),
            spin_rad_s,
            hull: Hull::of(&points_m),
            top_speed_m_s,
        })
    }

    /// The smallest dimension of any part.
    pub fn thickness_m(&self) -> f64 {
        self.parts.iter().map(Part::thickness_m).fold(f64::INFINITY, f64::min)
    }

    pub fn pose(&self, t_s: f64) -> Pose {
        Pose::from_parts(self.position_m.into(), Rotation3::new(self.spin_rad_s * t_s))
    }

    /// The velocity of the target's point that is at `point_m`.
    pub fn velocity_m_s(&self, point_m: Vec3) -> Vec3 {
        self.spin_rad_s.cross(&(point_m - self.position_m))
    }

    /// A point's proximity to the part that it is nearest to, or deepest in.
    pub fn proximity(&self, pose: &Pose, point_m: Vec3) -> Proximity {
        let own_m = pose.inverse_transform_point(&point_m.into());
        let others = self.parts[1..].iter().map(|part| part.proximity(own_m));
        let nearest = others
            .fold(self.parts[0].proximity(own_m), |a, b| if b.distance_m < a.distance_m { b } else { a });
        Proximity { normal: pose * nearest.normal, ..nearest }
    }

    pub fn hull(&self, t_s: f64) -> Hull {
        Hull { centroid_m: (self.pose(t_s) * Point3::from(self.hull.centroid_m)).coords, ..self.hull }
    }

    /// The lines along the target's edges at a time.
    pub fn outline_m(&self, t_s: f64) -> Vec<Vec<Vec3>> {
        let pose = self.pose(t_s);
        let place =
            |line: Vec<Vec3>| line.into_iter().map(|point_m| (pose * Point3::from(point_m)).coords).collect();
        self.parts.iter().flat_map(Part::outline_m).map(place).collect()
    }
}
