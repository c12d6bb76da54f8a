//! The fast solver: one tridiagonal system for the multipliers, then another for the displacements.
//!
//! The first leaves out the geometric stiffness, and the second puts it back. So the multipliers count on
//! the tether's bends giving way a little more than they then do. That error is the product of two shares:
//! the geometric stiffness's share in holding a node, and the bends' share in the tether's compliance. The
//! first is small in a slack tether and the second in a taut one. The next step corrects what is left.

use super::chain::Tether;
use super::linearise::Linearised;
use super::solve::Solution;
use super::tridiagonal::Elimination;
use super::workspace::Row;
use crate::plants::twin::space::{Pair, Swap, Vec3};

/// The largest product of the two shares. It bounds the error in the shortest wave that the nodes can carry;
/// that in the tether's sag is smaller by about the square of the count of segments.
const MAX_ERROR_SHARE: f64 = 0.1;

impl Tether {
    /// Takes the step, unless the error would be too large or the tether would push. Returns whether it did.
    #[inline(always)]
    pub(super) fn try_split_solve(&mut self, linearised: &Linearised) -> bool {
        let (middle_n, error_share) = self.eliminate_multipliers(linearised);
        let is_sound = error_share <= MAX_ERROR_SHARE
            && (self.substitute_multipliers(middle_n) >= 0.0 || linearised.spare_m <= 0.0);
        if is_sound {
            let middle_m = self.eliminate_displacements(linearised.coming_n);
            self.substitute_displacements(middle_m, linearised);
        }
        is_sound
    }

    /// Returns the multiplier that follows the last eliminated one, and the product of the two shares.
    #[inline(always)]
    fn eliminate_multipliers(&mut self, linearised: &Linearised) -> (Pair, f64) {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (rows, split_rows) = (&self.rows[..=half], &mut self.split_rows[..half]);
        let mut elimination = Elimination::default();
        let (mut compliance_m_n, mut stiffening) = (Pair::ZERO, Pair::ZERO);
        let mut outer = Mobility::of(&rows[0]);
        let mut middle_n = None;
        for index in 0..half {
            let (row, next) = (&rows[index], &rows[index + 1]);
            let inner = Mobility::of(next);
            let diagonal_m_n = row.compliance_m_n + outer.outward_m_n + inner.along_m_n(next, row.direction);
            let stretch_m = row.stretch_m + row.direction.dot(inner.free_m - outer.free_m);
            stiffening = stiffening.fast_max(row.across_n_m(linearised.coming_n) * inner.give_m_n);
            if 2 * index + 1 == count {
                compliance_m_n += diagonal_m_n * 0.5;
                middle_n = Some(elimination.meet(diagonal_m_n, stretch_m));
                break;
            }
            let coupling_m_n = unopposed(next, row.direction).dot(next.direction) * inner.give_m_n;
            compliance_m_n += diagonal_m_n - coupling_m_n * if 2 * index + 2 == count { 1.0 } else { 2.0 };
            split_rows[index].multiplier_n = elimination.eliminate(diagonal_m_n, coupling_m_n, stretch_m);
            outer = inner;
        }
        let [near, far] = stiffening.to_array();
        // The shortest wave meets four times the geometric stiffness.
        let stiffening = 4.0 * near.max(far);
        // The second system takes a contact to be equally stiff in every direction, which is an error too.
        let bend_share = if self.touching > 0 {
            1.0
        } else {
            1.0 - linearised.compliance_m_n / compliance_m_n.reduce_add()
        };
        let middle_n = middle_n.unwrap_or_else(|| split_rows[half - 1].multiplier_n.opposite());
        (middle_n, bend_share * stiffening / (1.0 + stiffening))
    }

    /// Finds the new multipliers. Returns the stretch that they make in all.
    #[inline(always)]
    fn substitute_multipliers(&mut self, middle_n: Pair) -> f64 {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let (mut next_n, mut stretch_m) = (middle_n, Pair::ZERO);
        if count % 2 == 1 {
            self.split_rows[half - 1].solved_n = middle_n;
            stretch_m = middle_n * self.rows[half - 1].compliance_m_n * 0.5;
        }
        for (row, split) in self.rows[..count / 2].iter().zip(&mut self.split_rows).rev() {
            next_n = split.multiplier_n.given(next_n);
            split.solved_n = next_n;
            stretch_m += next_n * row.compliance_m_n;
        }
        stretch_m.reduce_add()
    }

    /// Returns the displacement that follows the last eliminated one.
    #[inline(always)]
    fn eliminate_displacements(&mut self, coming_n: f64) -> Vec3<Pair> {
        let half = self.count.div_ceil(2);
        let mut elimination = Elimination::default();
        let (mut outer_n_m, mut outer_n) = (Pair::ZERO, Vec3::default());
        for (row, split) in self.rows[..half].iter().zip(&mut self.split_rows) {
            // The geometric stiffness is made to act in every direction, which keeps x, y and z apart. Its
            // force along the segment is known already, and is taken off the pull.
            let across_n_m = row.across_n_m(coming_n);
            let lengthening_m = row.compliance_m_n * split.solved_n - row.stretch_m;
            let pull_n = row.direction * (split.solved_n - across_n_m * lengthening_m);
            let force_n = unopposed(row, row.force_n + (pull_n - outer_n));
            split.displacement_m =
                elimination.eliminate(row.inertia_n_m + outer_n_m + across_n_m, across_n_m, force_n);
            (outer_n_m, outer_n) = (across_n_m, pull_n);
        }
        if self.count % 2 == 1 {
            return self.split_rows[half - 1].displacement_m.opposite();
        }
        let row = &self.rows[half];
        let force_n = unopposed(row, row.force_n - (outer_n + outer_n.swapped()));
        elimination.meet(row.inertia_n_m + (outer_n_m + outer_n_m.swapped()), force_n)
    }

    #[inline(always)]
    fn substitute_displacements(&mut self, middle_m: Vec3<Pair>, linearised: &Linearised) {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let mut solution = Solution::new(&mut self.nodes[..=count], &mut self.segments[..count], linearised);
        if count % 2 == 0 {
            solution.move_nodes(half, middle_m);
        }
        let mut next_m = middle_m;
        for (index, split) in self.split_rows[..half].iter().enumerate().rev() {
            next_m = split.displacement_m.given(next_m);
            solution.move_nodes(index, next_m);
            solution.load_segments(index, split.solved_n);
        }
    }
}

/// How a row's nodes move if their segments are not stiff.
struct Mobility {
    /// The displacement for each newton, where no contact opposes it.
    give_m_n: Pair,
    /// The same along the row's own segments.
    outward_m_n: Pair,
    /// The displacement without any pull from the segments.
    free_m: Vec3<Pair>,
}

impl Mobility {
    #[inline(always)]
    fn of(row: &Row) -> Self {
        let give_m_n = Pair::ONE / row.inertia_n_m;
        let mut this =
            Self { give_m_n, outward_m_n: give_m_n, free_m: unopposed(row, row.force_n) * give_m_n };
        this.outward_m_n = this.along_m_n(row, row.direction);
        this
    }

    #[inline(always)]
    fn along_m_n(&self, row: &Row, direction: Vec3<Pair>) -> Pair {
        if row.pressed.is_none() {
            return self.give_m_n;
        }
        unopposed(row, direction).dot(direction) * self.give_m_n
    }
}

/// The part of a force on a row's nodes that no contact takes up.
#[inline(always)]
fn unopposed(row: &Row, force: Vec3<Pair>) -> Vec3<Pair> {
    let Some(pressed) = &row.pressed else { return force };
    // Without this hint, the loops keep their values on the stack for the sake of the few rows in contact.
    std::hint::cold_path();
    force - pressed.normal * (pressed.normal.dot(force) * pressed.share)
}

#[cfg(test)]
mod tests {
    use super::super::{Fibre, Obstacles, Surroundings};
    use super::*;

    /// The tip is shaken along and across a tether that hangs slack, or is taut, with odd and even counts.
    #[test]
    fn the_tension_is_that_of_the_coupled_solver() {
        const STEP_S: f64 = 1e-3;
        let fibre = Fibre { axial_rigidity_n: 96.5, line_density_kg_m: 3.1e-5, retardation_s: 0.004 };
        for (span_m, count) in [(1.0, 34), (1.0, 35), (1.1615, 34), (1.1615, 35), (1.1615, 2)] {
            let around = |t_s: f64| Surroundings {
                anchor_m: Vec3::new(-span_m, 0.0, 0.03),
                tip_m: Some(Vec3::new(5e-4 * (1.0 - (9.0 * t_s).cos()), 5e-3 * (3.0 * t_s).sin(), 0.03)),
                gravity_m_s2: Vec3::new(0.08, 0.0, -9.81),
                obstacles: Obstacles::default(),
            };
            let Surroundings { anchor_m, tip_m, gravity_m_s2, .. } = around(0.0);
            let mut split = Tether::straight(fibre, 1.16, count, anchor_m, tip_m.unwrap());
            split.settle(&around(0.0));
            let mut coupled = split.clone();
            for t_s in (1..2000).map(|step| f64::from(step) * STEP_S) {
                let linearised = split.linearise(STEP_S, &around(t_s));
                assert!(split.try_split_solve(&linearised), "span {span_m} m at {t_s} s");
                let linearised = coupled.linearise(STEP_S, &around(t_s));
                coupled.solve_coupled(&linearised);
                let [split_n, coupled_n] = [&split, &coupled].map(|it| it.anchor_force_n(gravity_m_s2));
                let error = (split_n - coupled_n).norm() / coupled_n.norm();
                assert!(error < 2e-3, "{error} for {count} segments over {span_m} m, at {t_s} s");
            }
        }
    }
}
