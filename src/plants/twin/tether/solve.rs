//! One implicit step of the tether: every XPBD constraint at once, in one direct solve.
//!
//! With C = |x_b − x_a| − l, compliance α and direction n, a segment's multiplier ÷ h² is
//! T = (C + n·(Δx_b − Δx_a)) / α. Putting that in each node's equation of motion gives a
//! block-tridiagonal system in the displacements Δx. It keeps the geometric stiffness T / l across
//! each segment, which plain XPBD drops and without which a light, taut tether is unstable.
//!
//! A tether cannot push. If the mean of T would be negative, all segments go slack by the same
//! share, just enough to make it zero. Switching single segments off instead needs many passes to
//! find which; in one pass a jerk travels only one segment a step, and leaves them rattling.

use wide::CmpGt;

use super::chain::{Node, Surroundings, Tether};
use super::tridiagonal::{Factors, Support};
use crate::plants::twin::space::{Pair, Symmetric, Vec3, pair};
use crate::signals::GRAVITY_M_S2;

/// The m / h² of an end that is held: so large that nothing else moves it.
const HELD_N_M: f64 = 1e30;
/// The least m / h² of a node, as a share of a segment's stiffness. Less would be lost in rounding.
const LEAST_INERTIA: f64 = 1e-11;
/// Two nodes closer than this have no direction between them.
const COINCIDENT_M: f64 = 1e-12;
/// A strain left to fade below this would become subnormal, and those are slow.
const FADED_STRAIN: f64 = 1e-30;

/// Kelvin-Voigt damping by backward Euler: T = `rigidity_n` × (new strain − `memory` × old strain).
#[derive(Clone, Copy)]
struct Damped {
    rigidity_n: f64,
    memory: f64,
}

/// The whole tether's lengths.
#[derive(Clone, Copy)]
struct Overall {
    /// The sum of the segments' stretches.
    stretch_m: f64,
    /// The change in that from the ends' moves alone.
    drawn_out_m: f64,
    /// How much further apart the ends could be at the end of this step, without any tension.
    spare_m: f64,
}

/// The nodes at which the elimination stops.
struct Middle {
    factors: Factors,
    force_n: Vec3<Pair>,
}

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

    pub fn step(&mut self, step_s: f64, around: &Surroundings) {
        let lag = self.fibre.retardation_s / step_s;
        let fibre =
            Damped { rigidity_n: self.fibre.axial_rigidity_n * (1.0 + lag), memory: lag / (1.0 + lag) };
        self.find_contacts(step_s, around);
        self.aim_ends(step_s, around);
        let overall = self.linearise(step_s, around, fibre);
        self.add_contacts();
        let mut middle = self.eliminate(coming_tension_n(overall, fibre.rigidity_n / self.length_m));
        let slack_n = if overall.spare_m > 0.0 { self.slacken(&mut middle, overall, fibre) } else { 0.0 };
        self.advance(step_s, middle.factors.solve(middle.force_n), slack_n, fibre);
        self.weigh_contacts(step_s);
    }

    fn aim_ends(&mut self, step_s: f64, around: &Surroundings) {
        let aim = |node: &mut Node, to_m: Vec3| node.velocity_m_s = (to_m - node.position_m) * (1.0 / step_s);
        aim(&mut self.nodes[self.count], around.anchor_m);
        if let Some(tip_m) = around.tip_m {
            aim(&mut self.nodes[0], tip_m);
        }
    }

    /// Fills the rows from the nodes and segments.
    fn linearise(&mut self, step_s: f64, around: &Surroundings, fibre: Damped) -> Overall {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (nodes, segments) = (&self.nodes[..=count], &self.segments[..count]);
        let rows = &mut self.rows[..=half];
        let step = Pair::splat(step_s);
        let fall_m = Vec3::join(around.gravity_m_s2, around.gravity_m_s2) * (step * step);
        let per_step_squared = Pair::splat(1.0 / (step_s * step_s));
        let least_n_m = Pair::splat(LEAST_INERTIA * fibre.rigidity_n / self.spacing_m);
        let mut position_m = Vec3::join(nodes[0].position_m, nodes[count].position_m);
        let ends_m = Vec3::join(nodes[0].velocity_m_s, nodes[count].velocity_m_s) * step;
        let held_n_m = pair(if around.tip_m.is_some() { HELD_N_M } else { 0.0 }, HELD_N_M);
        let own_n_m = pair(nodes[0].mass_kg, nodes[count].mass_kg) * per_step_squared;
        rows[0].support = inertia(ends_m, fall_m, own_n_m, held_n_m.fast_max(least_n_m));

        let (mut stretch_m, mut unloaded_m) = (FoldedSum::default(), FoldedSum::default());
        for index in 0..half {
            let (near, far) = (&nodes[index + 1], &nodes[count - 1 - index]);
            let coast_m = Vec3::join(near.velocity_m_s, far.velocity_m_s) * step;
            let own_n_m = pair(near.mass_kg, far.mass_kg) * per_step_squared;
            rows[index + 1].support = inertia(coast_m, fall_m, own_n_m, least_n_m);

            let next_m = Vec3::join(near.position_m, far.position_m);
            let span_m = next_m - std::mem::replace(&mut position_m, next_m);
            let length_m = span_m.dot(span_m).sqrt().fast_max(Pair::splat(COINCIDENT_M));
            let (near, far) = (&segments[index], &segments[count - 1 - index]);
            let rest_m = pair(near.rest_m, far.rest_m);
            let relaxed_m = rest_m + rest_m * pair(near.strain, far.strain) * fibre.memory;
            let row = &mut rows[index];
            row.over_span_m = Pair::ONE / length_m;
            row.direction = span_m * row.over_span_m;
            row.stiffness_n_m = Pair::splat(fibre.rigidity_n) / rest_m;
            row.stretch_m = length_m - relaxed_m;
            stretch_m.add(row.stretch_m);
            unloaded_m.add(relaxed_m);
        }

        let [tip_in_m, anchor_in_m] = rows[0].direction.dot(ends_m).to_array();
        let chord_m = around.tip_m.map_or(0.0, |tip_m| (tip_m - around.anchor_m).norm());
        Overall {
            stretch_m: stretch_m.total(count),
            drawn_out_m: -anchor_in_m - if around.tip_m.is_some() { tip_in_m } else { 0.0 },
            spare_m: unloaded_m.total(count) - chord_m,
        }
    }

    fn add_contacts(&mut self) {
        let rows = &mut self.rows[..=self.count.div_ceil(2)];
        for contact in &self.contacts[..self.touching] {
            let (stiffness, push_n, none) = (contact.stiffness(), contact.push_n(), Symmetric::default());
            if let Some(row) = rows.get_mut(contact.node()) {
                let (stiffness, force_n) = (Symmetric::join(stiffness, none), Vec3::join(push_n, Vec3::ZERO));
                row.support = row.support.and(Support { stiffness, force_n });
            }
            if let Some(row) = rows.get_mut(self.count - contact.node()) {
                let (stiffness, force_n) = (Symmetric::join(none, stiffness), Vec3::join(Vec3::ZERO, push_n));
                row.support = row.support.and(Support { stiffness, force_n });
            }
        }
    }

    /// Eliminates from both ends, with the geometric stiffness of at least `coming_n`.
    fn eliminate(&mut self, coming_n: f64) -> Middle {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let segments = &self.segments[..count];
        let (mut behind, mut last) = (Support::default(), Support::default());
        for (index, row) in self.rows[..half].iter_mut().enumerate() {
            let last_n = pair(segments[index].multiplier_n, segments[count - 1 - index].multiplier_n);
            let across_n_m = last_n.abs().fast_max(Pair::splat(coming_n)) * row.over_span_m;
            let link = Symmetric::spring(row.direction, row.stiffness_n_m, across_n_m);
            let pull_n = row.direction * (row.stiffness_n_m * row.stretch_m);
            last = row.support.and(behind);
            (row.eliminated, behind) = last.eliminate(link, pull_n);
        }
        let ahead =
            if count % 2 == 1 { last.swapped() } else { self.rows[half].support.and(behind.swapped()) };
        let Support { stiffness, force_n } = behind.and(ahead);
        Middle { factors: Factors::of(stiffness), force_n }
    }

    /// Slack that is shared evenly adds the same force to every multiplier. Finds the least that
    /// keeps their mean from being negative, puts it in the elimination, and returns it.
    fn slacken(&mut self, middle: &mut Middle, overall: Overall, fibre: Damped) -> f64 {
        let (count, half) = (self.count, self.count.div_ceil(2));
        // How far the segments close up in all: as things stand, and for each newton of that force.
        let (mut closing_m, mut closing_m_n) = (FoldedSum::default(), FoldedSum::default());
        let (mut behind, mut last) = (Vec3::default(), Vec3::default());
        for row in &mut self.rows[..half] {
            let forward = row.eliminated.forward(behind + row.direction);
            row.per_pull = forward.scaled;
            closing_m.add(forward.work_on_solution);
            closing_m_n.add(forward.work_on_itself);
            last = std::mem::replace(&mut behind, forward.passed_on - row.direction);
        }
        let pull = behind + if count % 2 == 1 { last.swapped() } else { behind.swapped() };
        let response_m_n = middle.factors.solve(pull);
        let closing_m = closing_m.total(count) + response_m_n.dot(middle.force_n).to_array()[0];
        let closing_m_n = closing_m_n.total(count) + response_m_n.dot(pull).to_array()[0];

        let compliance_m_n = self.length_m / fibre.rigidity_n;
        let slack_n = (closing_m - overall.stretch_m)
            / (compliance_m_n - closing_m_n).max(LEAST_INERTIA * compliance_m_n);
        if slack_n <= 0.0 {
            return 0.0;
        }
        for row in &mut self.rows[..half] {
            row.eliminated.add(row.per_pull * Pair::splat(slack_n));
        }
        middle.force_n = middle.force_n + pull * Pair::splat(slack_n);
        slack_n
    }

    /// Substitutes back from the middle, moving the nodes and reading the multipliers.
    fn advance(&mut self, step_s: f64, middle_m: Vec3<Pair>, slack_n: f64, fibre: Damped) {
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
            let multiplier_n =
                row.stiffness_n_m * (row.stretch_m + row.direction.dot(next_m - moved_m)) + slack_n;
            let (near, far) = (index, count - 1 - index);
            let held = pair(segments[near].strain, segments[far].strain) * fibre.memory;
            let strain = held + multiplier_n * compliance;
            [segments[near].multiplier_n, segments[far].multiplier_n] = multiplier_n.to_array();
            [segments[near].strain, segments[far].strain] =
                (strain & strain.cmp_gt(Pair::splat(FADED_STRAIN))).to_array();
            let [near_m, far_m] = moved_m.split();
            shift(&mut nodes[index], near_m);
            shift(&mut nodes[count - index], far_m);
            next_m = moved_m;
        }
    }
}

/// A node's own m / h² as its support, raised to `least_n_m` without adding weight.
#[inline(always)]
fn inertia(coast_m: Vec3<Pair>, fall_m: Vec3<Pair>, own_n_m: Pair, least_n_m: Pair) -> Support {
    let inertia_n_m = own_n_m.fast_max(least_n_m);
    let stiffness = Symmetric::default().plus_identity(inertia_n_m);
    Support { stiffness, force_n: coast_m * inertia_n_m + fall_m * own_n_m }
}

/// Roughly the tension that this step will bring. In a snap the last step's is far too low to keep
/// the tether from overshooting. It is small while there is a bight to give way.
fn coming_tension_n(overall: Overall, stiffness_n_m: f64) -> f64 {
    let excess_m = (overall.stretch_m + overall.drawn_out_m).max(0.0);
    stiffness_n_m * excess_m * excess_m / (excess_m + overall.spare_m.max(0.0) + COINCIDENT_M)
}

/// A sum over the rows that counts a shared last segment once.
#[derive(Default)]
struct FoldedSum {
    all: Pair,
    last: Pair,
}

impl FoldedSum {
    #[inline(always)]
    fn add(&mut self, both: Pair) {
        self.all += both;
        self.last = both;
    }

    fn total(&self, count: usize) -> f64 {
        self.all.reduce_add() - if count % 2 == 1 { self.last.to_array()[1] } else { 0.0 }
    }
}
