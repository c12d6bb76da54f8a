//! The tether's nodes and segments.

use super::obstacles::Obstacles;
use super::workspace::{Contact, CoupledRow, Row, SplitRow};
use crate::plants::twin::space::Vec3;

/// The spool may multiply the segments by this before they are merged in pairs.
const ROOM_TO_GROW: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Fibre {
    pub axial_rigidity_n: f64,
    pub line_density_kg_m: f64,
    /// Kelvin-Voigt viscosity ÷ modulus.
    pub retardation_s: f64,
}

/// Everything around the tether, at the end of a step.
#[derive(Debug, Clone, Copy)]
pub struct Surroundings {
    pub anchor_m: Vec3,
    /// `None` leaves that end free.
    pub tip_m: Option<Vec3>,
    pub gravity_m_s2: Vec3,
    pub obstacles: Obstacles,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub(super) position_m: Vec3,
    pub(super) velocity_m_s: Vec3,
    pub(super) mass_kg: f64,
    /// With which an obstacle pressed on it in the last step.
    pub(super) pressed_n: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Segment {
    pub(super) rest_m: f64,
    /// How far the fibre is stretched, which lags behind the tension by the retardation time.
    pub(super) strain: f64,
    /// The constraint's multiplier ÷ h². In a slack tether it may be a little negative, while the
    /// segment nudges its neighbours aside.
    pub(super) multiplier_n: f64,
}

impl Segment {
    pub(super) fn tension_n(&self) -> f64 {
        self.multiplier_n.max(0.0)
    }
}

/// Node 0 is the tip and the last node the anchor, where the spool adds and removes them.
/// Segment `i` joins nodes `i` and `i + 1`. The buffers keep their full size, in a clone too.
#[derive(Debug, Clone)]
pub struct Tether {
    pub(super) fibre: Fibre,
    /// Of the segments in use.
    pub(super) count: usize,
    /// The rest length of a segment that has left the spool.
    pub(super) spacing_m: f64,
    pub(super) length_m: f64,
    pub(super) nodes: Box<[Node]>,
    pub(super) segments: Box<[Segment]>,
    pub(super) rows: Box<[Row]>,
    pub(super) split_rows: Box<[SplitRow]>,
    pub(super) coupled_rows: Box<[CoupledRow]>,
    pub(super) contacts: Box<[Contact]>,
    /// Of the contacts in use.
    pub(super) touching: usize,
}

impl Tether {
    /// A straight tether from the anchor to `tip_m`, evenly stretched or evenly slack.
    pub fn straight(fibre: Fibre, length_m: f64, count: usize, anchor_m: Vec3, tip_m: Vec3) -> Self {
        let capacity = ROOM_TO_GROW * count;
        let spacing_m = length_m / count as f64;
        let strain = ((anchor_m - tip_m).norm() / length_m - 1.0).max(0.0);
        let segment = Segment { rest_m: spacing_m, strain, multiplier_n: fibre.axial_rigidity_n * strain };
        let node = |index| Node {
            position_m: tip_m + (anchor_m - tip_m) * (index as f64 / count as f64),
            ..Node::default()
        };
        let mut tether = Self {
            fibre,
            count,
            spacing_m,
            length_m,
            nodes: (0..=capacity).map(node).collect(),
            segments: vec![segment; capacity].into(),
            rows: vec![Row::default(); capacity / 2 + 1].into(),
            split_rows: vec![SplitRow::default(); capacity / 2].into(),
            coupled_rows: vec![CoupledRow::default(); capacity / 2].into(),
            contacts: vec![Contact::default(); capacity + 1].into(),
            touching: 0,
        };
        tether.share_mass(0);
        tether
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
    pub(super) fn share_mass(&mut self, first: usize) {
        let segments = &self.segments[..self.count];
        let rest_m = |index: usize| segments.get(index).map_or(0.0, |segment| segment.rest_m);
        for (index, node) in self.nodes[..=self.count].iter_mut().enumerate().skip(first) {
            node.mass_kg =
                self.fibre.line_density_kg_m * (rest_m(index.wrapping_sub(1)) + rest_m(index)) / 2.0;
        }
    }
}
