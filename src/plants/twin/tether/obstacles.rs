//! What the tether can touch: the table, the floater and the pole.

use crate::plants::twin::space::Vec3;
use crate::signals::Vec2;

/// A node would hook on a sharp edge, which a continuous tether slides over.
const TABLE_EDGE_RADIUS_M: f64 = 0.005;

#[derive(Debug, Clone, Copy, Default)]
pub struct Obstacles {
    /// The table is a block with its top at z = 0.
    pub table_half_size_m: Vec2,
    pub floater: Option<Cylinder>,
    pub pole: Option<Cylinder>,
    /// Coulomb coefficient on the table's top and on the cylinders.
    pub friction: f64,
}

/// Upright, and without a bottom.
#[derive(Debug, Clone, Copy)]
pub struct Cylinder {
    pub centre_m: Vec2,
    pub radius_m: f64,
    pub top_m: f64,
}

/// The shortest way out of an obstacle.
#[derive(Debug, Clone, Copy)]
pub struct Overlap {
    pub normal: Vec3,
    pub depth_m: f64,
    pub friction: f64,
    pub with_floater: bool,
}

impl Obstacles {
    /// Nothing reaches above this.
    pub fn top_m(&self) -> f64 {
        [self.floater, self.pole].iter().flatten().fold(0.0, |top_m, cylinder| cylinder.top_m.max(top_m))
    }

    /// Nothing reaches further along x than this, either way. A slack tether mostly hangs beyond it.
    pub fn half_length_m(&self) -> f64 {
        let cylinders = [self.floater, self.pole].into_iter().flatten();
        let edges_m = cylinders.map(|cylinder| cylinder.centre_m.x.abs() + cylinder.radius_m);
        edges_m.fold(self.table_half_size_m.x, f64::max)
    }

    /// The deepest, if `point_m` is inside any.
    #[inline]
    pub fn overlap(&self, point_m: Vec3) -> Option<Overlap> {
        let mut deepest = self.table_overlap(point_m);
        for (cylinder, with_floater) in [(&self.floater, true), (&self.pole, false)] {
            if let Some((normal, depth_m)) = cylinder.as_ref().and_then(|cylinder| cylinder.way_out(point_m))
                && deepest.is_none_or(|other| depth_m > other.depth_m)
            {
                deepest = Some(Overlap { normal, depth_m, friction: self.friction, with_floater });
            }
        }
        deepest
    }

    #[inline]
    fn table_overlap(&self, point_m: Vec3) -> Option<Overlap> {
        let half_m = self.table_half_size_m;
        let outside_m = Vec3::new(point_m.x.abs() - half_m.x, point_m.y.abs() - half_m.y, point_m.z);
        if outside_m.x >= 0.0 || outside_m.y >= 0.0 || outside_m.z >= 0.0 {
            return None;
        }
        let (side_m, side) = if outside_m.x > outside_m.y {
            (outside_m.x, Vec3::new(point_m.x.signum(), 0.0, 0.0))
        } else {
            (outside_m.y, Vec3::new(0.0, point_m.y.signum(), 0.0))
        };
        let (normal, depth_m) = round_edge(side, side_m, outside_m.z, TABLE_EDGE_RADIUS_M)?;
        // With friction there, a node below the edge would wedge as its segment cuts the corner.
        let friction = if normal.z == 1.0 { self.friction } else { 0.0 };
        Some(Overlap { normal, depth_m, friction, with_floater: false })
    }
}

impl Cylinder {
    fn way_out(&self, point_m: Vec3) -> Option<(Vec3, f64)> {
        let radial_m = Vec3::above(point_m.in_plane() - self.centre_m, 0.0);
        if point_m.z >= self.top_m || radial_m.dot(radial_m) >= self.radius_m * self.radius_m {
            return None;
        }
        round_edge(radial_m.unit(), radial_m.norm() - self.radius_m, point_m.z - self.top_m, 0.0)
    }
}

/// The way out for a point that is `side_m` outside a side and `top_m` above the top, both negative.
#[inline]
fn round_edge(side: Vec3, side_m: f64, top_m: f64, radius_m: f64) -> Option<(Vec3, f64)> {
    const UP: Vec3 = Vec3::new(0.0, 0.0, 1.0);
    if side_m > -radius_m && top_m > -radius_m {
        let from_axis_m = side * (side_m + radius_m) + UP * (top_m + radius_m);
        let depth_m = radius_m - from_axis_m.norm();
        (depth_m > 0.0).then(|| (from_axis_m.unit(), depth_m))
    } else if side_m > top_m {
        Some((side, -side_m))
    } else {
        Some((UP, -top_m))
    }
}
