//! The tether: a chain of point masses, joined by XPBD distance constraints that only pull.

mod contact;
#[cfg(test)]
mod inspect;
mod obstacles;
mod solve;
mod tridiagonal;
mod winding;

pub use obstacles::{Cylinder, Obstacles};

use super::space::Vec3;
use crate::signals::GRAVITY_M_S2;
use contact::Contact;
use solve::Row;

/// The spool may multiply the segments by this before they are merged in pairs.
const ROOM_TO_GROW: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Fibre {
    pub axial_rigidity_n: f64,
    pub line_density_kg_m: f64,
    /// Kelvin-Voigt viscosity ÷ modulus.
    pub retardation_s: f64,
}

/// Everything around the thread, at the end of a step.
#[derive(Debug, Clone, Copy)]
pub struct Surroundings {
    pub anchor_m: Vec3,
    /// `None` leaves that end free.
    pub tip_m: Option<Vec3>,
    pub gravity_m_s2: Vec3,
    pub obstacles: Obstacles,
}

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    position_m: Vec3,
    velocity_m_s: Vec3,
    mass_kg: f64,
    /// With which an obstacle pressed on it in the last step.
    pressed_n: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Segment {
    rest_m: f64,
    /// How far the fibre is stretched, which lags behind the tension by the retardation time.
    strain: f64,
    /// The constraint's multiplier ÷ h². In a slack thread it may be a little negative, while the
    /// segment nudges its neighbours aside.
    multiplier_n: f64,
}

impl Segment {
    fn tension_n(&self) -> f64 {
        self.multiplier_n.max(0.0)
    }
}

/// Node 0 is the tip and the last node the anchor, where the spool adds and removes them.
/// Segment `i` joins nodes `i` and `i + 1`. The buffers keep their full size, in a clone too.
#[derive(Debug, Clone)]
pub struct Tether {
    fibre: Fibre,
    /// Of the segments in use.
    count: usize,
    /// The rest length of a segment that has left the spool.
    spacing_m: f64,
    length_m: f64,
    nodes: Box<[Node]>,
    segments: Box<[Segment]>,
    rows: Box<[Row]>,
    contacts: Box<[Contact]>,
    /// Of the contacts in use.
    touching: usize,
}

impl Tether {
    /// A straight thread from the anchor to `tip_m`, evenly stretched or evenly slack.
    pub fn straight(fibre: Fibre, length_m: f64, count: usize, anchor_m: Vec3, tip_m: Vec3) -> Self {
        let capacity = ROOM_TO_GROW * count;
        let spacing_m = length_m / count as f64;
        let strain = ((anchor_m - tip_m).norm() / length_m - 1.0).max(0.0);
        let segment = Segment { rest_m: spacing_m, strain, multiplier_n: fibre.axial_rigidity_n * strain };
        let node = |index| Node {
            position_m: tip_m + (anchor_m - tip_m) * (index as f64 / count as f64),
            ..Node::default()
        };
        let mut thread = Self {
            fibre,
            count,
            spacing_m,
            length_m,
            nodes: (0..=capacity).map(node).collect(),
            segments: vec![segment; capacity].into(),
            rows: vec![Row::default(); capacity / 2 + 1].into(),
            contacts: vec![Contact::default(); capacity + 1].into(),
            touching: 0,
        };
        thread.share_mass(0);
        thread
    }

    /// Lets the thread come to rest between its ends.
    pub fn settle(&mut self, around: &Surroundings) {
        const STILL_M: f64 = 1e-9;
        let retardation_s = std::mem::take(&mut self.fibre.retardation_s);
        // Long steps get there soonest, so long as a node falls only part of a segment in one.
        let coarse_s = (0.1 * self.spacing_m / GRAVITY_M_S2).sqrt();
        for (step_s, steps) in [(coarse_s, 150 + 6 * self.count), (coarse_s / 4.0, 60), (coarse_s / 16.0, 30)]
        {
            for _ in 0..steps {
                self.step(step_s, around);
                let mut fastest_m_s = 0.0_f64;
                for node in &mut self.nodes[..=self.count] {
                    fastest_m_s = fastest_m_s.max(node.velocity_m_s.norm());
                    node.velocity_m_s = node.velocity_m_s * 0.8;
                }
                if fastest_m_s * step_s < STILL_M {
                    break;
                }
            }
        }
        self.nodes.iter_mut().for_each(|node| node.velocity_m_s = Vec3::ZERO);
        self.fibre.retardation_s = retardation_s;
    }

    /// The force on whatever holds the tip.
    pub fn tip_force_n(&self, gravity_m_s2: Vec3) -> Vec3 {
        self.end_force_n(0, 1, gravity_m_s2)
    }

    pub fn anchor_force_n(&self, gravity_m_s2: Vec3) -> Vec3 {
        self.end_force_n(self.count, self.count - 1, gravity_m_s2)
    }

    fn end_force_n(&self, end: usize, neighbour: usize, gravity_m_s2: Vec3) -> Vec3 {
        let direction = (self.nodes[neighbour].position_m - self.nodes[end].position_m).unit();
        direction * self.segments[end.min(neighbour)].tension_n() + gravity_m_s2 * self.nodes[end].mass_kg
    }

    /// Gives each node from `first` on half the mass of the segments beside it.
    fn share_mass(&mut self, first: usize) {
        let segments = &self.segments[..self.count];
        let rest_m = |index: usize| segments.get(index).map_or(0.0, |segment| segment.rest_m);
        for (index, node) in self.nodes[..=self.count].iter_mut().enumerate().skip(first) {
            node.mass_kg =
                self.fibre.line_density_kg_m * (rest_m(index.wrapping_sub(1)) + rest_m(index)) / 2.0;
        }
    }
}
