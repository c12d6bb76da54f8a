//! A drive's zero, and whether it can still be trusted.
//!
//! A drive that lost power counts from 0 again and does not say so. The sign of it is a position of 0
//! that the moves sent cannot explain.

use crate::plants::hardware::state::{LegState, TetherState};

/// A closed-loop drive at rest dithers by a count or two.
const DITHER_COUNTS: u32 = 3;
/// More than a drive overshoots, and less than tilts a table by a fiftieth of a degree.
const SLACK_M: f64 = 50e-6;

pub fn is_near(counts: i32, other: i32) -> bool {
    counts.abs_diff(other) <= DITHER_COUNTS
}

#[derive(Debug, Clone, Default)]
pub struct Zero {
    counts_per_m: f64,
    role: Role,
    /// A count, and the position in metres that it stands for.
    anchor: Option<(i32, f64)>,
    restarted: bool,
    counts: Option<i32>,
    target: Option<i32>,
    /// Where the motor can have been since the last reading, and in the interval before that.
    spans: [Span; 2],
    /// Where it was left, if nothing has moved it since.
    pub rest_counts: Option<i32>,
}

#[derive(Debug, Clone, Copy, Default)]
enum Role {
    #[default]
    Leg,
    AbsoluteLeg,
    Spool {
        described_length_m: f64,
    },
}

#[derive(Debug, Clone, Copy, Default)]
struct Span {
    min: i32,
    max: i32,
}

impl Span {
    fn including(self, counts: i32) -> Self {
        Self { min: self.min.min(counts), max: self.max.max(counts) }
    }
}

/// Signs, other than its position, that a drive may have lost power since the last reading.
#[derive(Debug, Clone, Copy, Default)]
pub struct Doubts {
    pub dropped_enable: bool,
    pub was_silent: bool,
}

impl Zero {
    pub fn of_leg(counts_per_m: f64, is_absolute: bool, state: Option<LegState>) -> Self {
        let zero_counts = state.map_or(is_absolute.then_some(0), |state| state.zero_counts);
        Self {
            counts_per_m,
            role: if is_absolute { Role::AbsoluteLeg } else { Role::Leg },
            anchor: zero_counts.map(|counts| (counts, 0.0)),
            restarted: state.is_some() && zero_counts.is_none(),
            rest_counts: state.and_then(|state| state.rest_counts),
            ..Self::default()
        }
    }

    pub fn of_spool(counts_per_m: f64, length_m: f64, state: Option<TetherState>) -> Self {
        Self {
            counts_per_m,
            role: Role::Spool {
                described_length_m: state.map_or(length_m, |state| state.described_length_m),
            },
            anchor: state.map(|state| (state.spool_counts, state.length_m)),
            ..Self::default()
        }
    }

    pub fn counts(&self) -> Option<i32> {
        self.counts
    }

    pub fn target(&self) -> Option<i32> {
        self.target
    }

    pub fn is_known(&self) -> bool {
        self.anchor.is_some() && !self.restarted
    }

    pub fn has_restarted(&self) -> bool {
        self.restarted
    }

    pub fn is_spool(&self) -> bool {
        matches!(self.role, Role::Spool { .. })
    }

    pub fn position_m(&self) -> Option<f64> {
        let (counts, position_m) = self.anchor?;
        Some(position_m + (f64::from(self.counts?) - f64::from(counts)) / self.counts_per_m)
    }

    /// `None` if that does not fit the drive's 32 bits.
    pub fn counts_at(&self, position_m: f64) -> Option<i32> {
        let (counts, anchor_m) = self.anchor?;
        let exact = (f64::from(counts) + (position_m - anchor_m) * self.counts_per_m).round();
        (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&exact).then_some(exact as i32)
    }

    /// Call before sending a move: one whose reply is lost may still be obeyed.
    pub fn aim(&mut self, target: i32) {
        self.spans[0] = self.spans[0].including(target);
        (self.target, self.rest_counts) = (Some(target), None);
    }

    pub fn halted(&mut self) {
        self.target = None;
    }

    pub fn observe(&mut self, counts: i32, doubts: Doubts) {
        if self.counts.is_none() {
            self.resume(counts);
        } else if is_near(counts, 0) && !self.explains_zero(doubts) {
            self.anchor = self.position_m().filter(|_| self.is_spool()).map(|length_m| (counts, length_m));
            (self.restarted, self.target) = (true, None);
        }
        let here = Span { min: counts, max: counts };
        let before = if self.counts.is_some() { self.spans[0] } else { here };
        self.spans = [here.including(self.target.unwrap_or(counts)), before];
        self.counts = Some(counts);
    }

    fn explains_zero(&self, doubts: Doubts) -> bool {
        let [Span { min, max }, _] = self.spans;
        let could_get_there = f64::from(min) <= self.slack_counts() && f64::from(max) >= -self.slack_counts();
        let stood_there = self.spans.iter().all(|span| is_near(span.min, 0) && is_near(span.max, 0));
        let in_doubt =
            doubts.dropped_enable || (doubts.was_silent && !matches!(self.role, Role::AbsoluteLeg));
        stood_there || (could_get_there && !in_doubt)
    }

    /// Compares the first reading with what the last run left.
    fn resume(&mut self, counts: i32) {
        match (self.role, self.anchor) {
            (Role::Spool { described_length_m }, None) => self.anchor = Some((counts, described_length_m)),
            (Role::Spool { .. }, Some((_, length_m))) if is_near(counts, 0) => {
                self.anchor = Some((counts, length_m))
            }
            (Role::Leg, Some(_)) => {
                self.restarted = match self.rest_counts {
                    Some(rest) => f64::from(rest.abs_diff(counts)) > self.slack_counts(),
                    None => is_near(counts, 0),
                };
                self.anchor = self.anchor.filter(|_| !self.restarted);
            }
            _ => {}
        }
    }

    fn slack_counts(&self) -> f64 {
        (SLACK_M * self.counts_per_m.abs()).max(DITHER_COUNTS.into())
    }

    /// Calls where a leg stands zero.
    pub fn home(&mut self) {
        self.anchor = self.counts.map(|counts| (counts, 0.0));
        (self.restarted, self.rest_counts) = (false, self.counts);
    }

    /// A spool that restarted goes on from the last length that it reported.
    pub fn reset(&mut self) {
        self.restarted &= !self.is_spool();
    }

    /// `None` if there is nothing to remember.
    pub fn leg_state(&self) -> Option<LegState> {
        let zero_counts = self.anchor.map(|(counts, _)| counts);
        match (self.role, zero_counts) {
            (Role::AbsoluteLeg, Some(0)) => None,
            (_, None) if !self.restarted => None,
            (Role::Leg, Some(_)) => Some(LegState { zero_counts, rest_counts: self.rest_counts }),
            _ => Some(LegState { zero_counts, rest_counts: None }),
        }
    }

    pub fn tether_state(&self) -> Option<TetherState> {
        let Role::Spool { described_length_m } = self.role else { return None };
        Some(TetherState { described_length_m, length_m: self.position_m()?, spool_counts: self.counts? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SILENT: Doubts = Doubts { dropped_enable: false, was_silent: true };
    const DROPPED: Doubts = Doubts { dropped_enable: true, was_silent: false };

    fn homed(rest_counts: Option<i32>) -> Zero {
        Zero::of_leg(2e6, false, Some(LegState { zero_counts: Some(700), rest_counts }))
    }

    #[test]
    fn a_zero_that_no_move_explains_is_a_restart() {
        for (from, target, doubts, restarted) in [
            (5000, 4000, Doubts::default(), true),
            (5000, -5000, Doubts::default(), false),
            (5000, 0, Doubts::default(), false),
            (5000, -5000, SILENT, true),
            (50, 60, DROPPED, true),
            (0, 0, SILENT, false),
        ] {
            let mut zero = homed(Some(from));
            zero.observe(from, Doubts::default());
            zero.aim(target);
            zero.observe(1, doubts);
            assert_eq!(zero.is_known(), !restarted, "from {from} to {target}, {doubts:?}");
        }
    }

    #[test]
    fn a_restart_between_runs_is_seen_even_after_a_crash() {
        for (rest, found, known) in
            [(Some(700), 702, true), (Some(700), 0, false), (None, 0, false), (None, 9000, true)]
        {
            let mut zero = homed(rest);
            zero.observe(found, Doubts::default());
            assert_eq!(zero.is_known(), known, "left at {rest:?}, found at {found}");
        }
    }

    #[test]
    fn the_spool_keeps_its_length_through_a_restart_or_a_crash() {
        let state = TetherState { described_length_m: 1.16, length_m: 1.0, spool_counts: 50_000 };
        for (found, length_m) in [(0, 1.0), (50_000, 1.0), (60_000, 1.01)] {
            let mut zero = Zero::of_spool(1e6, 1.0, Some(state));
            zero.observe(found, Doubts::default());
            assert_eq!((zero.position_m(), zero.is_known()), (Some(length_m), true));
        }
    }

    #[test]
    fn too_large_a_target_is_refused_and_never_wrapped() {
        assert_eq!(homed(None).counts_at(0.001), Some(2700));
        assert_eq!(
            [1100.0, -1100.0, f64::NAN].map(|position_m| homed(None).counts_at(position_m)),
            [None; 3]
        );
    }
}
