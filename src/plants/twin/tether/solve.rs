//! One implicit step of the tether: every XPBD constraint at once, in a direct solve.
//!
//! With C = |x_b − x_a| − l, compliance α and direction n, a segment's multiplier ÷ h² is
//! T = (C + n·(Δx_b − Δx_a)) / α. Each node's equation of motion keeps the geometric stiffness T / l across
//! its segments, which plain XPBD drops and without which a light, taut tether is unstable.
//!
//! These equations have two solvers. [`super::split`] is the faster, and serves while the tether is either
//! slack or nearly straight. [`super::coupled`] serves in every case.

use multiversion::multiversion;
use wide::CmpGt;

use super::chain::{Node, Segment, Surroundings, Tether};
use super::linearise::Linearised;
use crate::plants::twin::space::{Pair, Vec3, pair};
use crate::signals::GRAVITY_M_S2;

/// A strain left to fade below this would become subnormal, and those are slow.
const FADED_STRAIN: f64 = 1e-30;

impl Tether {
    /// Lets the tether come to rest between its ends.
    pub fn settle(&mut self, around: &Surroundings) {
        const STILL_M: f64 = 1e-9;
        let retardation_s = std::mem::take(&mut self.fibre.retardation_s);
        // Long steps get there soonest, so long as a node falls only part of a segment in one.
        let coarse_s = (0.1 * self.spacing_m / GRAVITY_M_S2).sqrt();
        for (step_s, steps) in [(coarse_s, 150 + 6 * self.count), (coarse_s / 4.0, 60), (coarse_s / 16.0, 30)]
        {
            for _ in 0..steps {
                self.step(step_s, around);
                let mut is_still = true;
                for node in &mut self.nodes[..=self.count] {
                    is_still = is_still && node.velocity_m_s.norm() * step_s < STILL_M;
                    node.velocity_m_s = node.velocity_m_s * 0.8;
                }
                if is_still {
                    break;
                }
            }
        }
        self.nodes.iter_mut().for_each(|node| node.velocity_m_s = Vec3::ZERO);
        self.fibre.retardation_s = retardation_s;
    }

    /// Advances by one step. It uses AVX or AVX-512 if the processor has it, with a bit-identical result.
    pub fn step(&mut self, step_s: f64, around: &Surroundings) {
        #[multiversion(targets("x86_64+avx+avx512f+avx512vl", "x86_64+avx"))]
        fn step(tether: &mut Tether, step_s: f64, around: &Surroundings) {
            tether.find_contacts(step_s, around);
            let linearised = tether.linearise(step_s, around);
            if !tether.try_split_solve(&linearised) {
                tether.solve_coupled(&linearised);
            }
            tether.weigh_contacts(step_s);
        }
        step(self, step_s, around);
    }
}

/// Writes a step's solution into the nodes and segments.
pub(super) struct Solution<'a> {
    nodes: &'a mut [Node],
    segments: &'a mut [Segment],
    per_step: Pair,
    memory: Pair,
    strain_per_n: Pair,
}

impl<'a> Solution<'a> {
    /// `nodes` and `segments` are those in use.
    #[inline(always)]
    pub fn new(nodes: &'a mut [Node], segments: &'a mut [Segment], linearised: &Linearised) -> Self {
        Self {
            nodes,
            segments,
            per_step: Pair::splat(1.0 / linearised.step_s),
            memory: Pair::splat(linearised.memory),
            strain_per_n: Pair::splat(1.0 / linearised.rigidity_n),
        }
    }

    /// Moves the two nodes of a row, which may be one and the same.
    #[inline(always)]
    pub fn move_nodes(&mut self, row: usize, by_m: Vec3<Pair>) {
        let (near, far) = (row, self.segments.len() - row);
        let to_m = Vec3::join(self.nodes[near].position_m, self.nodes[far].position_m) + by_m;
        [self.nodes[near].position_m, self.nodes[far].position_m] = to_m.split();
        [self.nodes[near].velocity_m_s, self.nodes[far].velocity_m_s] = (by_m * self.per_step).split();
    }

    /// Sets the multipliers and strains of a row's two segments, which may be one and the same.
    #[inline(always)]
    pub fn load_segments(&mut self, row: usize, multiplier_n: Pair) {
        let (near, far) = (row, self.segments.len() - 1 - row);
        let segments = &mut *self.segments;
        let held = pair(segments[near].strain, segments[far].strain) * self.memory;
        let strain = held + multiplier_n * self.strain_per_n;
        [segments[near].multiplier_n, segments[far].multiplier_n] = multiplier_n.to_array();
        [segments[near].strain, segments[far].strain] =
            (strain & strain.cmp_gt(Pair::splat(FADED_STRAIN))).to_array();
    }
}
