//! The linear equations of one step, from the tether's state at its start.

use super::chain::{Node, Surroundings, Tether};
use super::workspace::{FoldedSum, Row};
use crate::plants::twin::space::{Pair, Swap, Vec3, pair};

/// The m / h² of an end that is held: so large that nothing else moves it.
const HELD_N_M: f64 = 1e30;
/// The least m / h² of a node, as a share of a segment's stiffness. Less would be lost in rounding.
pub const LEAST_INERTIA: f64 = 1e-11;
/// Two nodes closer than this have no direction between them.
const COINCIDENT_M: f64 = 1e-12;

/// What holds for the whole tether during one step. The rest is in its rows.
pub struct Linearised {
    pub step_s: f64,
    /// Kelvin-Voigt damping by backward Euler: T = `rigidity_n` × (new strain − `memory` × old strain).
    pub rigidity_n: f64,
    pub memory: f64,
    /// The sum of the segments' compliances.
    pub compliance_m_n: f64,
    /// The sum of the segments' stretches.
    pub stretch_m: f64,
    /// How much further apart the ends could be at the end of this step, without any tension.
    pub spare_m: f64,
    /// Roughly the tension that this step will bring. In a snap the last step's is far too low to keep the
    /// tether from overshooting. It is small while there is slack to take up.
    pub coming_n: f64,
}

impl Tether {
    /// Fills the rows from the nodes, segments and contacts.
    #[inline(always)]
    pub(super) fn linearise(&mut self, step_s: f64, around: &Surroundings) -> Linearised {
        self.aim_ends(step_s, around);
        let lag = self.fibre.retardation_s / step_s;
        let (rigidity_n, memory) = (self.fibre.axial_rigidity_n * (1.0 + lag), lag / (1.0 + lag));
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (nodes, segments) = (&self.nodes[..=count], &self.segments[..count]);
        let rows = &mut self.rows[..=half];

        let (step, per_step_squared) = (Pair::splat(step_s), Pair::splat(1.0 / (step_s * step_s)));
        let gravity_m_s2 = Vec3::join(around.gravity_m_s2, around.gravity_m_s2);
        // Raising a node's inertia to `least_n_m` adds no weight.
        let set_inertia = |row: &mut Row, near: &Node, far: &Node, least_n_m: Pair| {
            let mass_kg = pair(near.mass_kg, far.mass_kg);
            row.inertia_n_m = (mass_kg * per_step_squared).fast_max(least_n_m);
            row.force_n = Vec3::join(near.velocity_m_s, far.velocity_m_s) * (step * row.inertia_n_m)
                + gravity_m_s2 * mass_kg;
            row.pressed = None;
        };
        let least_n_m = LEAST_INERTIA * rigidity_n / self.spacing_m;
        let at_ends_n_m = pair(if around.tip_m.is_some() { HELD_N_M } else { least_n_m }, HELD_N_M);
        set_inertia(&mut rows[0], &nodes[0], &nodes[count], at_ends_n_m);

        let mut position_m = Vec3::join(nodes[0].position_m, nodes[count].position_m);
        for index in 0..half {
            let (near, far) = (&nodes[index + 1], &nodes[count - 1 - index]);
            set_inertia(&mut rows[index + 1], near, far, Pair::splat(least_n_m));
            let next_m = Vec3::join(near.position_m, far.position_m);
            let span_m = next_m - std::mem::replace(&mut position_m, next_m);
            (rows[index].direction, rows[index].stretch_m) = (span_m, span_m.dot(span_m).sqrt());
        }

        // The spans and their lengths become directions and stretches. In a loop of its own, a division does
        // not wait for its root.
        let strain_per_n = Pair::splat(1.0 / rigidity_n);
        let (mut stretch_m, mut unloaded_m) = (FoldedSum::default(), FoldedSum::default());
        for (row, (near, far)) in rows[..half].iter_mut().zip(segments.iter().zip(segments.iter().rev())) {
            let (span_m, length_m) = (row.direction, row.stretch_m.fast_max(Pair::splat(COINCIDENT_M)));
            let rest_m = pair(near.rest_m, far.rest_m);
            let relaxed_m = rest_m + rest_m * pair(near.strain, far.strain) * memory;
            row.over_span_m = Pair::ONE / length_m;
            row.direction = span_m * row.over_span_m;
            row.compliance_m_n = rest_m * strain_per_n;
            row.stretch_m = length_m - relaxed_m;
            row.multiplier_n = pair(near.multiplier_n, far.multiplier_n);
            stretch_m.add(row.stretch_m);
            unloaded_m.add(relaxed_m);
        }
        // Beyond the middle, each half of the chain runs on backwards along the other.
        rows[half].direction = rows[half - 1].direction.swapped() * Pair::splat(-1.0);

        let ends_m = Vec3::join(nodes[0].velocity_m_s, nodes[count].velocity_m_s) * step;
        let [tip_in_m, anchor_in_m] = rows[0].direction.dot(ends_m).to_array();
        let drawn_in_m = anchor_in_m + if around.tip_m.is_some() { tip_in_m } else { 0.0 };
        let chord_m = around.tip_m.map_or(0.0, |tip_m| (tip_m - around.anchor_m).norm());
        let (stretch_m, spare_m) = (stretch_m.total(count), unloaded_m.total(count) - chord_m);
        let (excess_m, compliance_m_n) = ((stretch_m - drawn_in_m).max(0.0), self.length_m / rigidity_n);
        let coming_n = excess_m * excess_m / ((excess_m + spare_m.max(0.0) + COINCIDENT_M) * compliance_m_n);
        self.add_contacts();
        Linearised { step_s, rigidity_n, memory, compliance_m_n, stretch_m, spare_m, coming_n }
    }

    fn aim_ends(&mut self, step_s: f64, around: &Surroundings) {
        let aim = |node: &mut Node, to_m: Vec3| node.velocity_m_s = (to_m - node.position_m) * (1.0 / step_s);
        aim(&mut self.nodes[self.count], around.anchor_m);
        if let Some(tip_m) = around.tip_m {
            aim(&mut self.nodes[0], tip_m);
        }
    }

    fn add_contacts(&mut self) {
        let rows = &mut self.rows[..=self.count.div_ceil(2)];
        for contact in &self.contacts[..self.touching] {
            for (index, lane) in [(contact.node, pair(1.0, 0.0)), (self.count - contact.node, pair(0.0, 1.0))]
            {
                let Some(row) = rows.get_mut(index) else { continue };
                let normal = Vec3::join(contact.normal, contact.normal) * lane;
                row.inertia_n_m += lane * contact.across_n_m;
                row.force_n = row.force_n + normal * Pair::splat(contact.along_n_m * contact.depth_m);
                let pressed = row.pressed.get_or_insert_default();
                pressed.normal = pressed.normal + normal;
                pressed.extra_n_m += lane * (contact.along_n_m - contact.across_n_m);
                pressed.share = pressed.extra_n_m / (row.inertia_n_m + pressed.extra_n_m);
            }
        }
    }
}
