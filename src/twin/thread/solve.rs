//! One implicit step of the thread: every XPBD constraint at once, in one direct solve.
//!
//! With C = |x_b − x_a| − l, compliance α and direction n, a segment's new tension is
//! T = (C + n·(Δx_b − Δx_a)) / α. Putting that in each node's equation of motion gives a
//! block-tridiagonal system in the displacements Δx. It keeps the geometric stiffness T / l across
//! each segment, which plain XPBD drops and without which a light, taut thread is unstable.

use wide::CmpGt;

use super::tridiagonal::{Eliminated, Support};
use super::{Node, Surroundings, Thread};
use crate::twin::space::{Pair, Symmetric, Vec3, pair};

/// The m / h² of an end that is held: so large that nothing else moves it.
const HELD_N_M: f64 = 1e30;
/// The least m / h² of a node, as a share of a segment's stiffness. Less would be lost in rounding.
const LEAST_INERTIA: f64 = 1e-11;
/// Two nodes closer than this have no direction between them.
const COINCIDENT_M: f64 = 1e-12;

/// Working space for the nodes `i` places from the tip and from the anchor, and for the segments
/// that lead from them toward the middle. If the count is odd, both end on the same segment.
#[derive(Debug, Clone, Copy, Default)]
pub struct Row {
    support: Support,
    direction: Vec3<Pair>,
    over_span_m: Pair,
    /// 1 / α, with the damper's share.
    stiffness_n_m: Pair,
    /// C, less the stretch that the damper holds.
    stretch_m: Pair,
    /// All ones where the segment is stretched, or is about to be.
    taut: Pair,
    eliminated: Eliminated,
}

/// Kelvin-Voigt damping by backward Euler: T = `rigidity_n` × (new strain − `memory` × old strain).
#[derive(Clone, Copy)]
struct Damped {
    rigidity_n: f64,
    memory: f64,
}

impl Thread {
    pub fn step(&mut self, step_s: f64, around: &Surroundings) {
        let lag = self.fibre.retardation_s / step_s;
        let fibre =
            Damped { rigidity_n: self.fibre.axial_rigidity_n * (1.0 + lag), memory: lag / (1.0 + lag) };
        self.find_contacts(step_s, around);
        self.aim_ends(step_s, around);
        let overall_n = self.linearise(step_s, around, fibre);
        let middle_m = self.eliminate(overall_n);
        self.advance(step_s, middle_m, fibre);
        self.weigh_contacts(step_s);
    }

    fn aim_ends(&mut self, step_s: f64, around: &Surroundings) {
        let aim = |node: &mut Node, to_m: Vec3| node.velocity_m_s = (to_m - node.position_m) * (1.0 / step_s);
        aim(&mut self.nodes[self.count], around.anchor_m);
        if let Some(tip_m) = around.tip_m {
            aim(&mut self.nodes[0], tip_m);
        }
    }

    /// Fills the rows. Returns the tension that the thread would have if it kept its shape while its
    /// ends moved, which is negative if it has slack in it.
    fn linearise(&mut self, step_s: f64, around: &Surroundings, fibre: Damped) -> f64 {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (nodes, segments) = (&self.nodes[..=count], &self.segments[..count]);
        let rows = &mut self.rows[..=half];
        let step = Pair::splat(step_s);
        let fall_m = Vec3::join(around.gravity_m_s2, around.gravity_m_s2) * (step * step);
        let per_step_squared = Pair::splat(1.0 / (step_s * step_s));
        let least_n_m = Pair::splat(LEAST_INERTIA * fibre.rigidity_n / self.spacing_m);
        let gather = |index: usize| {
            let (near, far) = (&nodes[index], &nodes[count - index]);
            let coast_m = Vec3::join(near.velocity_m_s, far.velocity_m_s) * step;
            (Vec3::join(near.position_m, far.position_m), coast_m, pair(near.mass_kg, far.mass_kg))
        };
        let support = |coast_m: Vec3<Pair>, mass_kg: Pair, least_n_m: Pair| {
            let own_n_m = mass_kg * per_step_squared;
            let inertia_n_m = own_n_m.fast_max(least_n_m);
            let stiffness = Symmetric::default().plus_identity(inertia_n_m);
            Support { stiffness, force_n: coast_m * inertia_n_m + fall_m * own_n_m }
        };

        let (mut position_m, ends_m, mass_kg) = gather(0);
        let held = pair(if around.tip_m.is_some() { HELD_N_M } else { 0.0 }, HELD_N_M);
        rows[0].support = support(ends_m, mass_kg, held.fast_max(least_n_m));
        let mut coast_m = ends_m;
        let mut total_m = Pair::ZERO;
        for index in 0..half {
            let (next_m, next_coast_m, mass_kg) = gather(index + 1);
            let (near, far) = (&segments[index], &segments[count - 1 - index]);
            let rest_m = pair(near.rest_m, far.rest_m);
            let held_m = rest_m * pair(near.strain, far.strain) * fibre.memory;
            let span_m = next_m - position_m;
            let length_m = span_m.dot(span_m).sqrt().fast_max(Pair::splat(COINCIDENT_M));
            let row = &mut rows[index];
            row.over_span_m = Pair::ONE / length_m;
            row.direction = span_m * row.over_span_m;
            row.stiffness_n_m = Pair::splat(fibre.rigidity_n) / rest_m;
            row.stretch_m = length_m - rest_m - held_m;
            let opening_m = row.direction.dot(next_coast_m - coast_m).fast_max(Pair::ZERO);
            row.taut = (row.stretch_m + opening_m).cmp_gt(Pair::ZERO);
            total_m += row.stretch_m;
            rows[index + 1].support = support(next_coast_m, mass_kg, least_n_m);
            (position_m, coast_m) = (next_m, next_coast_m);
        }

        for contact in &self.contacts[..self.touching] {
            let (stiffness, push_n, none) = (contact.stiffness(), contact.push_n(), Symmetric::default());
            if let Some(row) = rows.get_mut(contact.node()) {
                let force_n = Vec3::join(push_n, Vec3::ZERO);
                row.support =
                    row.support.and(Support { stiffness: Symmetric::join(stiffness, none), force_n });
            }
            if let Some(row) = rows.get_mut(count - contact.node()) {
                let force_n = Vec3::join(Vec3::ZERO, push_n);
                row.support =
                    row.support.and(Support { stiffness: Symmetric::join(none, stiffness), force_n });
            }
        }

        let [tip_in_m, anchor_in_m] = rows[0].direction.dot(ends_m).to_array();
        let counted_twice_m = if count % 2 == 1 { rows[half - 1].stretch_m.to_array()[0] } else { 0.0 };
        let drawn_in_m = anchor_in_m + if around.tip_m.is_some() { tip_in_m } else { 0.0 };
        fibre.rigidity_n * (total_m.reduce_add() - counted_twice_m - drawn_in_m) / self.length_m
    }

    /// Eliminates from both ends, and returns the displacement of the nodes where that stops.
    fn eliminate(&mut self, overall_n: f64) -> Vec3<Pair> {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let segments = &self.segments[..count];
        let overall_n = Pair::splat(overall_n);
        // Stretch runs along the thread far faster than a step, so one slack segment cannot last
        // in a thread that is too long overall.
        let all_taut = overall_n.cmp_gt(Pair::ZERO);
        let (mut behind, mut last) = (Support::default(), Support::default());
        for (index, row) in self.rows[..half].iter_mut().enumerate() {
            row.stiffness_n_m &= row.taut | all_taut;
            // In a snap the last step's tension is far too low to keep the thread from overshooting.
            let last_n = pair(segments[index].tension_n, segments[count - 1 - index].tension_n);
            let across_n_m = last_n.fast_max(overall_n) * row.over_span_m;
            let link =
                Symmetric::spring(row.direction, row.stiffness_n_m, across_n_m & (row.taut | all_taut));
            last = row.support.and(behind);
            (row.eliminated, behind) =
                last.eliminate(link, row.direction * (row.stiffness_n_m * row.stretch_m));
        }
        let ahead =
            if count % 2 == 1 { last.swapped() } else { self.rows[half].support.and(behind.swapped()) };
        behind.and(ahead).displacement_m()
    }

    /// Substitutes back from the middle, moving the nodes and reading the multipliers.
    fn advance(&mut self, step_s: f64, middle_m: Vec3<Pair>, fibre: Damped) {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (nodes, segments) = (&mut self.nodes[..=count], &mut self.segments[..count]);
        let (per_step, compliance) = (1.0 / step_s, 1.0 / fibre.rigidity_n);
        let shift = |node: &mut Node, by_m: Vec3| {
            node.position_m = node.position_m + by_m;
            node.velocity_m_s = by_m * per_step;
        };
        if count % 2 == 0 {
            shift(&mut nodes[half], middle_m.split()[0]);
        }
        let mut next_m = middle_m;
        for (index, row) in self.rows[..half].iter().enumerate().rev() {
            let moved_m = row.eliminated.displacement_m(next_m);
            let stretch_m = row.stretch_m + row.direction.dot(next_m - moved_m);
            let tension_n = (row.stiffness_n_m * stretch_m).fast_max(Pair::ZERO);
            let (near, far) = (index, count - 1 - index);
            let strain =
                pair(segments[near].strain, segments[far].strain) * fibre.memory + tension_n * compliance;
            // A strain left to fade for ever would become subnormal, and those are slow.
            let strain = strain & strain.cmp_gt(Pair::splat(1e-30));
            [segments[near].tension_n, segments[far].tension_n] = tension_n.to_array();
            [segments[near].strain, segments[far].strain] = strain.to_array();
            let [near_m, far_m] = moved_m.split();
            shift(&mut nodes[index], near_m);
            shift(&mut nodes[count - index], far_m);
            next_m = moved_m;
        }
    }
}
