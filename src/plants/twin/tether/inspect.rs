//! What tests need to see of a tether, and do to it.

use super::chain::{Node, Segment, Tether};
use crate::plants::twin::space::Vec3;

impl Tether {
    /// From the tip to the anchor.
    pub fn shape_m(&self) -> Vec<Vec3> {
        self.nodes[..=self.count].iter().map(|node| node.position_m).collect()
    }

    pub fn tensions_n(&self) -> impl Iterator<Item = f64> {
        self.segments[..self.count].iter().map(Segment::tension_n)
    }

    /// How much longer the segments are than their strain accounts for: the solver's error.
    pub fn excess_m(&self) -> f64 {
        let excess_m = |(ends, segment): (&[Node], &Segment)| {
            (ends[1].position_m - ends[0].position_m).norm() - segment.rest_m * (1.0 + segment.strain)
        };
        self.nodes.windows(2).zip(&self.segments[..self.count]).map(excess_m).filter(|m| *m > 0.0).sum()
    }

    /// Gives each node a velocity, from its share of the way along.
    pub fn strike(&mut self, velocity_m_s: impl Fn(f64) -> Vec3) {
        for (index, node) in self.nodes[..=self.count].iter_mut().enumerate() {
            node.velocity_m_s = velocity_m_s(index as f64 / self.count as f64);
        }
    }

    /// Kinetic, gravitational and elastic.
    pub fn energy_j(&self, gravity_m_s2: Vec3) -> f64 {
        let of_nodes = self.nodes[..=self.count].iter().map(|node| {
            node.mass_kg
                * (node.velocity_m_s.dot(node.velocity_m_s) / 2.0 - gravity_m_s2.dot(node.position_m))
        });
        let of_segments = self.segments[..self.count]
            .iter()
            .map(|segment| self.fibre.axial_rigidity_n * segment.rest_m * segment.strain.powi(2) / 2.0);
        of_nodes.chain(of_segments).sum()
    }
}
