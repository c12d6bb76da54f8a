//! Symplectic Euler integration of the net's nodes, four at a time.
//!
//! The net's four quadrants have the same structure, so each takes one SIMD lane, and one list of segments
//! serves them all. A knot on a border has a copy in each quadrant that it touches. All its copies receive
//! the sum of their forces, and so move together.

use std::collections::BTreeMap;

use multiversion::multiversion;

use super::lanes::{Lanes, Vectors};
use super::mesh::{Mesh, Segment, Strand, Vec3};
use super::settings::Residual;

/// The corresponding nodes of the four quadrants.
#[derive(Clone, Copy, Default)]
struct Row {
    position_m: Vectors,
    velocity_m_s: Vectors,
    force_n: Vectors,
    /// The step divided by the mass.
    kick_s_kg: Lanes,
}

/// The corresponding segments of the four quadrants, and the rows that they join.
struct Link {
    from: usize,
    to: usize,
    segment: Segment,
}

/// Where a node is stored.
#[derive(Clone, Copy)]
struct Place {
    row: usize,
    lane: usize,
}

/// An external force, and the index of the node that it acts on.
pub type Load = (usize, Vec3);

/// The net's dynamic state, and its integrator.
pub struct Solver {
    rows: Vec<Row>,
    links: Vec<Link>,
    /// Where each node's first copy is stored.
    places: Vec<Place>,
    /// Each additional copy of a node, as the pair of its first place and the copy's place.
    copies: Vec<[Place; 2]>,
    step_s: f64,
    /// The residual gravity, and twice the frame's angular velocity, if there is either.
    residual: Option<[Vectors; 2]>,
}

impl Solver {
    pub fn new(mesh: &Mesh, residual: &Residual, step_s: f64) -> Self {
        let (mut rows, mut links, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let mut places = vec![None; mesh.nodes.len()];
        for (lane, strands) in mesh.quadrants.iter().enumerate() {
            // Every quadrant lists its nodes in the same order, so corresponding nodes share a row.
            let mut row_of = BTreeMap::new();
            for &index in strands.iter().flat_map(|strand| &strand.nodes) {
                let place = Place { row: row_of.len(), lane };
                if *row_of.entry(index).or_insert(place.row) != place.row {
                    continue;
                }
                match places[index] {
                    Some(first) => copies.push([first, place]),
                    None => places[index] = Some(place),
                }
                rows.resize(rows.len().max(place.row + 1), Row::default());
                let (row, node) = (&mut rows[place.row], &mesh.nodes[index]);
                row.position_m.set(lane, node.position_m.into());
                row.velocity_m_s.set(lane, node.velocity_m_s.into());
                row.kick_s_kg.0[lane] = step_s / node.mass_kg;
            }
            for Strand { nodes, segment } in strands.iter().filter(|_| lane == 0) {
                let link =
                    |ends: &[usize]| Link { from: row_of[&ends[0]], to: row_of[&ends[1]], segment: *segment };
                links.extend(nodes.windows(2).map(link));
            }
        }
        let residual = [residual.gravity_m_s2, residual.rotation_deg_s.map(|rate| 2.0 * rate.to_radians())];
        let residual = (residual != [[0.0; 3]; 2]).then(|| residual.map(Vectors::splat));
        Self { rows, links, places: places.into_iter().flatten().collect(), copies, step_s, residual }
    }

    pub fn position_m(&self, node: usize) -> Vec3 {
        let Place { row, lane } = self.places[node];
        self.rows[row].position_m.vector(lane)
    }

    pub fn velocity_m_s(&self, node: usize) -> Vec3 {
        let Place { row, lane } = self.places[node];
        self.rows[row].velocity_m_s.vector(lane)
    }

    /// The elastic energy stored in the threads.
    pub fn elastic_energy_j(&self) -> f64 {
        let twice_j = self.links.iter().map(|Link { from, to, segment }| {
            let span_m = self.rows[*to].position_m - self.rows[*from].position_m;
            let stretch_m = (span_m.dot(span_m).sqrt() - Lanes::splat(segment.length_m)).at_least(0.0);
            segment.stiffness_n_m * (stretch_m * stretch_m).0.iter().sum::<f64>()
        });
        twice_j.sum::<f64>() / 2.0
    }

    /// Advances by one step. It uses AVX if the processor has it, with a bit-identical result.
    pub fn step(&mut self, loads: &[Load]) {
        #[multiversion(targets("x86_64+avx"))]
        fn step(solver: &mut Solver, loads: &[Load]) {
            solver.add_tensions();
            solver.add_loads(loads);
            solver.share_forces();
            solver.advance();
        }
        step(self, loads);
    }

    #[inline(always)]
    fn add_loads(&mut self, loads: &[Load]) {
        for (node, force_n) in loads {
            let Place { row, lane } = self.places[*node];
            self.rows[row].force_n.add_to(lane, (*force_n).into());
        }
    }

    #[inline(always)]
    fn add_tensions(&mut self) {
        let rows = &mut self.rows[..];
        for &Link { from, to, ref segment } in &self.links {
            let span_m = rows[to].position_m - rows[from].position_m;
            let square_m2 = span_m.dot(span_m);
            // Most threads are slack for most of a throw.
            if !square_m2.any_above(segment.length_m * segment.length_m) {
                continue;
            }
            let distance_m = square_m2.sqrt().at_least(segment.length_m);
            let per_m = Lanes::splat(1.0) / distance_m;
            let rate_m_s = span_m.dot(rows[to].velocity_m_s - rows[from].velocity_m_s) * per_m;
            let tension_n =
                (distance_m - Lanes::splat(segment.length_m)).zip(rate_m_s, |stretch_m, rate_m_s| {
                    let tension_n = stretch_m * segment.stiffness_n_m + rate_m_s * segment.damping_n_s_m;
                    if stretch_m > 0.0 { tension_n } else { 0.0 }
                });
            let pull_n = span_m * (tension_n.at_least(0.0) * per_m);
            rows[from].force_n = rows[from].force_n + pull_n;
            rows[to].force_n = rows[to].force_n - pull_n;
        }
    }

    #[inline(always)]
    fn share_forces(&mut self) {
        let rows = &mut self.rows[..];
        for [first, copy] in &self.copies {
            let force_n = rows[copy.row].force_n.get(copy.lane);
            rows[first.row].force_n.add_to(first.lane, force_n);
        }
        for [first, copy] in &self.copies {
            let force_n = rows[first.row].force_n.get(first.lane);
            rows[copy.row].force_n.set(copy.lane, force_n);
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        let step_s = Lanes::splat(self.step_s);
        if let Some([gravity_m_s2, coriolis_rad_s]) = self.residual {
            for Row { velocity_m_s, .. } in &mut self.rows {
                *velocity_m_s = *velocity_m_s + (gravity_m_s2 - coriolis_rad_s.cross(*velocity_m_s)) * step_s;
            }
        }
        for row in &mut self.rows {
            row.velocity_m_s = row.velocity_m_s + row.force_n * row.kick_s_kg;
            row.position_m = row.position_m + row.velocity_m_s * step_s;
            row.force_n = Vectors::default();
        }
    }
}
