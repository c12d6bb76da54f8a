//! Convex hulls, and the capture quality index that compares two of them.

use std::collections::BTreeSet;

use super::mesh::Vec3;

/// The number of grid steps that the points' extent is rounded to. On a grid, the side of a face that a point
/// lies on is decided exactly, which the many coplanar points of a flat net or a box require.
const GRID_STEPS: f64 = (1 << 29) as f64;

type GridPoint = [i64; 3];

/// The geometric properties of a convex hull.
#[derive(Debug, Clone, Copy)]
pub struct Hull {
    pub volume_m3: f64,
    pub area_m2: f64,
    pub centroid_m: Vec3,
    /// The least distance from the centroid to the surface.
    pub clearance_m: f64,
}

impl Hull {
    /// Computes the hull. The points must be finite, and not all the same.
    pub fn of(points_m: &[Vec3]) -> Self {
        let mean_m = points_m.iter().sum::<Vec3>() / points_m.len() as f64;
        let step_m =
            points_m.iter().map(|point_m| (point_m - mean_m).amax()).fold(0.0, f64::max) / GRID_STEPS;
        let on_grid = |point_m: &Vec3| ((point_m - mean_m) / step_m).map(|steps| steps.round() as i64).into();
        let faces = faces_around(points_m.iter().map(on_grid).collect());

        let vector = |point: GridPoint| Vec3::from(point.map(|steps| steps as f64));
        let (mut volume, mut area, mut moment) = (0.0, 0.0, Vec3::zeros());
        for face in &faces {
            // The tetrahedron between the face and the mean.
            let tetrahedron = -face.height([0; 3]) as f64 / 6.0;
            volume += tetrahedron;
            area += vector(face.normal).norm() / 2.0;
            moment += face.corners.map(vector).iter().sum::<Vec3>() * tetrahedron / 4.0;
        }
        let centroid = moment / volume;
        let distance =
            |face: &Face| vector(face.normal).normalize().dot(&(vector(face.corners[0]) - centroid));
        Self {
            volume_m3: volume * step_m.powi(3),
            area_m2: area * step_m.powi(2),
            centroid_m: mean_m + centroid * step_m,
            clearance_m: faces.iter().map(distance).fold(f64::INFINITY, f64::min) * step_m,
        }
    }

    /// The capture quality index of a net with this hull. It is 0 if the net fits the target exactly.
    pub fn capture_quality(&self, target: &Self) -> f64 {
        0.1 * (self.volume_m3 / target.volume_m3 - 1.0).abs()
            + 0.1 * (self.area_m2 / target.area_m2 - 1.0).abs()
            + 0.8 * (self.centroid_m - target.centroid_m).norm() / target.clearance_m
    }
}

/// A triangular face, with its corners anticlockwise as seen from outside.
struct Face {
    corners: [GridPoint; 3],
    normal: [i64; 3],
}

impl Face {
    fn new(corners @ [a, b, c]: [GridPoint; 3]) -> Self {
        let minor = |i: usize, j: usize| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]);
        Self { corners, normal: [minor(1, 2), minor(2, 0), minor(0, 1)] }
    }

    /// The point's signed height above the face, not normalised. It is positive outside.
    fn height(&self, point: GridPoint) -> i128 {
        let term =
            |axis: usize| i128::from(self.normal[axis]) * i128::from(point[axis] - self.corners[0][axis]);
        term(0) + term(1) + term(2)
    }
}

/// The faces of the hull, grown incrementally from a tiny tetrahedron at the origin, which lies among the
/// points.
fn faces_around(mut points: Vec<GridPoint>) -> Vec<Face> {
    let [a, b, c, d] = [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]];
    let mut faces = Vec::from([[a, b, c], [a, c, d], [a, d, b], [b, d, c]].map(Face::new));
    // With the farthest first, most of the others are already inside.
    points.sort_by_key(|[x, y, z]| -(x * x + y * y + z * z));
    for point in points {
        let seen = faces.extract_if(.., |face| face.height(point) > 0);
        let edges: BTreeSet<_> =
            seen.flat_map(|Face { corners: [a, b, c], .. }| [(a, b), (b, c), (c, a)]).collect();
        let horizon = edges.iter().filter(|(from, to)| !edges.contains(&(*to, *from)));
        faces.extend(horizon.map(|(from, to)| Face::new([*from, *to, point])));
    }
    faces
}
