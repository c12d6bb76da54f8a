//! The net as point masses joined by segments of thread.

use nalgebra::{Vector3, vector};

use super::settings::{Net, Thread};

pub type Vec3 = Vector3<f64>;

/// A point mass, with its state at launch.
#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub mass_kg: f64,
    pub radius_m: f64,
    pub position_m: Vec3,
    pub velocity_m_s: Vec3,
}

/// A piece of thread, modelled as a spring and a damper that can only pull.
#[derive(Debug, Clone, Copy, Default)]
pub struct Segment {
    pub length_m: f64,
    pub mass_kg: f64,
    pub stiffness_n_m: f64,
    pub damping_n_s_m: f64,
}

impl Segment {
    /// The three kinds of segment: of an inner thread, of the perimeter, and of a corner thread.
    pub fn kinds(net: &Net) -> [Self; 3] {
        let cut = |thread: &Thread, length_m: f64| {
            let (mass_kg, stiffness_n_m) = (thread.density_kg_m * length_m, thread.stiffness_n / length_m);
            let least_n_s_m = net.min_damping_ratio * (stiffness_n_m * mass_kg).sqrt();
            let damping_n_s_m = least_n_s_m.max(thread.damping_n_s / length_m);
            Self { length_m, mass_kg, stiffness_n_m, damping_n_s_m }
        };
        let corner_m = net.corner_thread_m / net.corner_segments() as f64;
        [
            cut(&net.inner, net.spacing_m()),
            cut(&net.perimeter, net.spacing_m()),
            cut(&net.perimeter, corner_m),
        ]
    }
}

/// A chain of equal segments, from a knot to the next knot or to a corner mass.
pub struct Strand {
    pub nodes: Vec<usize>,
    pub segment: Segment,
}

/// The stowed net.
#[derive(Default)]
pub struct Mesh {
    /// The knots row by row, then the nodes between them, then those of the corner threads.
    pub nodes: Vec<Node>,
    /// The strands of each quadrant. Each quadrant is the previous one rotated by 90°.
    pub quadrants: [Vec<Strand>; 4],
    /// The number of nodes in the square net, which come before those of the corner threads.
    pub square_nodes: usize,
    /// The knot in the middle, or one of the four nearest to it.
    pub centre: usize,
    /// The corner masses, in order around the mouth.
    pub corners: [usize; 4],
}

impl Mesh {
    pub fn new(net: &Net) -> Self {
        let [inner, perimeter, corner] = Segment::kinds(net);
        let last = net.meshes();
        let knot = |quadrant: usize, place: [usize; 2]| {
            let [column, row] = (0..quadrant).fold(place, |[column, row], _| [last - row, column]);
            row * (last + 1) + column
        };
        let stowed_m = |index: usize| (index as f64 - last as f64 / 2.0) * net.mesh_m * net.stowed_scale;
        let mut mesh = Self { centre: knot(0, [last / 2; 2]), ..Self::default() };
        for row in 0..=last {
            for column in 0..=last {
                mesh.add_node(vector![stowed_m(column), stowed_m(row), 0.0], net.node_radius_m);
            }
        }
        for quadrant in 0..4 {
            for (line, from) in (0..=last).flat_map(|line| (0..last).map(move |from| (line, from))) {
                let segment = if line == 0 || line == last { perimeter } else { inner };
                for [a, b] in [[[from, line], [from + 1, line]], [[line, from], [line, from + 1]]] {
                    // The first quadrant has the threads whose middles are at x > 0 and y ≥ 0.
                    if a[0] + b[0] > last && a[1] + b[1] >= last {
                        let ends = [a, b].map(|end| knot(quadrant, end));
                        mesh.add_strand(quadrant, ends, net.inner_nodes + 1, segment);
                    }
                }
            }
        }
        mesh.square_nodes = mesh.nodes.len();
        let (sine, cosine) = net.angle_deg.to_radians().sin_cos();
        for quadrant in 0..4 {
            let from = knot(quadrant, [last; 2]);
            let from_m = mesh.nodes[from].position_m;
            let outward = from_m.normalize();
            let to =
                mesh.add_node(from_m + outward * net.corner_thread_m * net.stowed_scale, net.corner_radius_m);
            mesh.nodes[to].mass_kg = net.corner_mass_kg;
            mesh.nodes[to].velocity_m_s = (outward * sine + Vec3::z() * cosine) * net.speed_m_s;
            mesh.add_strand(quadrant, [from, to], net.corner_segments(), corner);
            mesh.corners[quadrant] = to;
        }
        mesh
    }

    pub fn mass_kg(&self) -> f64 {
        self.nodes.iter().map(|node| node.mass_kg).sum()
    }

    fn add_node(&mut self, position_m: Vec3, radius_m: f64) -> usize {
        self.nodes.push(Node { position_m, radius_m, ..Node::default() });
        self.nodes.len() - 1
    }

    fn add_strand(&mut self, quadrant: usize, [from, to]: [usize; 2], segments: usize, segment: Segment) {
        let (start, end_m) = (self.nodes[from], self.nodes[to].position_m);
        let places_m =
            (1..segments).map(|index| start.position_m.lerp(&end_m, index as f64 / segments as f64));
        let between = places_m.map(|position_m| self.add_node(position_m, start.radius_m));
        let nodes: Vec<_> = [from].into_iter().chain(between).chain([to]).collect();
        for end in nodes.windows(2).flatten() {
            self.nodes[*end].mass_kg += segment.mass_kg / 2.0;
        }
        self.quadrants[quadrant].push(Strand { nodes, segment });
    }
}
