//! The solver for every case: one block-tridiagonal system in the nodes' displacements.
//!
//! A tether cannot push. If the mean of T would be negative, all segments go slack by the same share, just
//! enough to make it zero. Switching single segments off instead needs many passes to find which; in one pass
//! a jerk travels only one segment a step, and leaves them rattling.

use super::block_tridiagonal::{Factors, Support};
use super::chain::Tether;
use super::linearise::{LEAST_INERTIA, Linearised};
use super::solve::Solution;
use super::workspace::{FoldedSum, Row};
use crate::plants::twin::space::{Pair, Swap, Symmetric, Vec3};

/// The nodes at which the elimination stops.
struct Middle {
    factors: Factors,
    force_n: Vec3<Pair>,
}

impl Tether {
    #[inline(always)]
    pub(super) fn solve_coupled(&mut self, linearised: &Linearised) {
        let mut middle = self.eliminate(linearised.coming_n);
        let slack_n = if linearised.spare_m > 0.0 { self.slacken(&mut middle, linearised) } else { 0.0 };
        self.substitute(middle.factors.solve(middle.force_n), slack_n, linearised);
    }

    /// Eliminates from both ends, with the geometric stiffness of at least `coming_n`.
    #[inline(always)]
    fn eliminate(&mut self, coming_n: f64) -> Middle {
        let half = self.count.div_ceil(2);
        let (mut behind, mut last) = (Support::default(), Support::default());
        for (row, coupled) in self.rows[..half].iter().zip(&mut self.coupled_rows) {
            let along_n_m = Pair::ONE / row.compliance_m_n;
            let link = Symmetric::spring(row.direction, along_n_m, row.across_n_m(coming_n));
            last = support(row).and(behind);
            (coupled.eliminated, behind) = last.eliminate(link, row.direction * (along_n_m * row.stretch_m));
        }
        let ahead = if self.count % 2 == 1 {
            last.swapped()
        } else {
            support(&self.rows[half]).and(behind.swapped())
        };
        let Support { stiffness, force_n } = behind.and(ahead);
        Middle { factors: Factors::of(stiffness), force_n }
    }

    /// Slack that is shared evenly adds the same force to every multiplier. Finds the least that
    /// keeps their mean from being negative, puts it in the elimination, and returns it.
    #[inline(always)]
    fn slacken(&mut self, middle: &mut Middle, linearised: &Linearised) -> f64 {
        let (count, half) = (self.count, self.count.div_ceil(2));
        // How far the segments close up in all: as things stand, and for each newton of that force.
        let (mut closing_m, mut closing_m_n) = (FoldedSum::default(), FoldedSum::default());
        let (mut behind, mut last) = (Vec3::default(), Vec3::default());
        for (row, coupled) in self.rows[..half].iter().zip(&mut self.coupled_rows) {
            let forward = coupled.eliminated.forward(behind + row.direction);
            coupled.per_pull = forward.scaled;
            closing_m.add(forward.work_on_solution);
            closing_m_n.add(forward.work_on_itself);
            last = std::mem::replace(&mut behind, forward.passed_on - row.direction);
        }
        let pull = behind + if count % 2 == 1 { last.swapped() } else { behind.swapped() };
        let response_m_n = middle.factors.solve(pull);
        let closing_m = closing_m.total(count) + response_m_n.dot(middle.force_n).to_array()[0];
        let closing_m_n = closing_m_n.total(count) + response_m_n.dot(pull).to_array()[0];

        let compliance_m_n = linearised.compliance_m_n;
        let slack_n = (closing_m - linearised.stretch_m)
            / (compliance_m_n - closing_m_n).max(LEAST_INERTIA * compliance_m_n);
        if slack_n <= 0.0 {
            return 0.0;
        }
        for coupled in &mut self.coupled_rows[..half] {
            coupled.eliminated.add(coupled.per_pull * Pair::splat(slack_n));
        }
        middle.force_n = middle.force_n + pull * Pair::splat(slack_n);
        slack_n
    }

    /// Substitutes back from the middle, moving the nodes and reading the multipliers.
    #[inline(always)]
    fn substitute(&mut self, middle_m: Vec3<Pair>, slack_n: f64, linearised: &Linearised) {
        let (count, half) = (self.count, self.count.div_ceil(2));
        let mut solution = Solution::new(&mut self.nodes[..=count], &mut self.segments[..count], linearised);
        if count % 2 == 0 {
            solution.move_nodes(half, middle_m);
        }
        let mut next_m = middle_m;
        for (index, (row, coupled)) in self.rows[..half].iter().zip(&self.coupled_rows).enumerate().rev() {
            let moved_m = coupled.eliminated.displacement_m(next_m);
            let stretch_m = row.stretch_m + row.direction.dot(next_m - moved_m);
            solution.load_segments(index, stretch_m / row.compliance_m_n + slack_n);
            solution.move_nodes(index, moved_m);
            next_m = moved_m;
        }
    }
}

/// What holds a row's nodes, apart from their segments.
#[inline(always)]
fn support(row: &Row) -> Support {
    let of_contact = row.pressed.map_or_else(Symmetric::default, |pressed| {
        Symmetric::spring(pressed.normal, pressed.extra_n_m, Pair::ZERO)
    });
    Support { stiffness: of_contact.plus_identity(row.inertia_n_m), force_n: row.force_n }
}
