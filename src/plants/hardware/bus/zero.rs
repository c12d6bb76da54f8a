//! A drive's zero position, and whether it can still be trusted.
//!
//! A drive that has lost power counts from 0 again without reporting it. The symptom is a position of 0 that
//! the moves sent cannot explain. Any other position outside the range of those moves means that the drive's
//! words are read or written in the wrong order, or that something else has moved it.

use crate::plants::hardware::state::{LegState, TetherState};

/// The tolerance for a closed-loop drive at rest, which dithers by a count or two.
pub const DITHER_COUNTS: u32 = 3;
/// The position tolerance. It is more than a drive overshoots, and tilts a table by less than 0.02°.
const SLACK_M: f64 = 50e-6;

/// The furthest that a leg can plausibly be from count 0. A first reading counts as word-swapped if swapping
/// its words brings it nearer, and within this distance.
const PLAUSIBLE_M: f64 = 0.5;

fn swap_words(counts: i32) -> i32 {
    counts.rotate_left(16)
}

pub fn is_near(counts: i32, other: i32) -> bool {
    counts.abs_diff(other) <= DITHER_COUNTS
}

#[derive(Debug, Clone, Default)]
pub struct Zero {
    counts_per_m: f64,
    role: Role,
    /// A reference count, and the position in metres that it corresponds to.
    anchor: Option<(i32, f64)>,
    restarted: bool,
    counts: Option<i32>,
    target: Option<i32>,
    /// The range of counts that the motor can have covered since the last reading, and in the interval before
    /// that.
    spans: [Span; 2],
    /// The range of all targets and readings since the motor last stood at its target. Older targets count
    /// too, because an ignored move leaves an earlier one running.
    reach: Span,
    /// Whether the motor was sent to count 0, and has not been seen to move away since.
    was_sent_to_zero: bool,
    has_strayed: bool,
    is_misread: bool,
    /// A target that was sent when the drive may have restarted. It is kept until the readings show whether
    /// it had.
    blind_target: Option<i32>,
    /// The count at which the leg was left, if nothing has moved it since.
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
    fn at(counts: i32) -> Self {
        Self { min: counts, max: counts }
    }

    fn contains(self, counts: i32, margin: f64) -> bool {
        (f64::from(self.min) - margin..=f64::from(self.max) + margin).contains(&counts.into())
    }

    fn including(self, counts: i32) -> Self {
        Self { min: self.min.min(counts), max: self.max.max(counts) }
    }
}

/// Signs, other than its position, that a drive may have lost power since the last reading.
#[derive(Debug, Clone, Copy, Default)]
pub struct RestartSigns {
    pub dropped_enable: bool,
    pub was_silent: bool,
}

impl RestartSigns {
    pub fn any(self) -> bool {
        self.dropped_enable || self.was_silent
    }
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

    pub fn is_known(&self) -> bool {
        self.anchor.is_some() && !self.restarted
    }

    pub fn has_restarted(&self) -> bool {
        self.restarted
    }

    pub fn has_strayed(&self) -> bool {
        self.has_strayed
    }

    pub fn is_misread(&self) -> bool {
        self.is_misread
    }

    /// Whether the readings can be trusted as the drive's position.
    pub fn is_trusted(&self) -> bool {
        self.is_known() && !self.is_misread
    }

    /// Whether a move was sent blind, and the drive may still turn out to have restarted before it.
    pub fn is_undecided(&self) -> bool {
        self.blind_target.is_some()
    }

    pub fn is_absolute(&self) -> bool {
        matches!(self.role, Role::AbsoluteLeg)
    }

    pub fn is_spool(&self) -> bool {
        matches!(self.role, Role::Spool { .. })
    }

    pub fn position_m(&self) -> Option<f64> {
        self.position_at_m(self.counts?)
    }

    pub fn position_at_m(&self, counts: i32) -> Option<f64> {
        let (anchor, anchor_m) = self.anchor.filter(|_| !self.is_misread)?;
        Some(anchor_m + (f64::from(counts) - f64::from(anchor)) / self.counts_per_m)
    }

    /// The target that levels a leg, if it is known. If the word order is wrong, only a target of 0 is safe.
    pub fn level_counts(&self, position_m: f64) -> Option<i32> {
        self.counts_at(position_m).filter(|&counts| self.is_known() && (!self.is_misread || counts == 0))
    }

    /// The count for a position, or `None` if the zero is unknown or the count does not fit in 32 bits.
    pub fn counts_at(&self, position_m: f64) -> Option<i32> {
        let (counts, anchor_m) = self.anchor?;
        let exact = (f64::from(counts) + (position_m - anchor_m) * self.counts_per_m).round();
        (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&exact).then_some(exact as i32)
    }

    /// Records a move's target. Call it before sending, because a move whose reply is lost may still be
    /// carried out.
    pub fn aim(&mut self, target: i32) {
        self.spans[0] = self.spans[0].including(target);
        self.reach = self.reach.including(target);
        self.was_sent_to_zero |= is_near(target, 0);
        (self.target, self.rest_counts) = (Some(target), None);
    }

    /// Like [`Self::aim`], for a drive that may have restarted since its last reading.
    pub fn aim_blind(&mut self, target: i32) {
        self.aim(target);
        self.blind_target = Some(target).filter(|&target| !self.is_absolute() && !is_near(target, 0));
    }

    pub fn halted(&mut self) {
        self.target = None;
    }

    /// Checks a new reading against the moves sent. `counts` is the commanded position if the drive reports
    /// one, and `stands` is true if the previous reading was the same.
    pub fn observe(&mut self, counts: i32, encoder: i32, stands: bool, signs: RestartSigns) {
        self.is_misread |= self.looks_swapped(counts);
        if self.is_misread {
            self.has_strayed |= self.counts.is_some();
            return;
        }
        if self.counts.is_none() {
            self.resume(counts, encoder);
            self.reach = Span::at(counts).including(self.target.unwrap_or(counts));
        } else if is_near(counts, 0) && !self.explains_zero(signs) {
            self.lose(counts);
        } else if !self.is_within_reach(counts) {
            self.lose(counts);
            self.has_strayed = true;
        }
        self.decide_blind_move(counts, stands);
        if self.counts.is_some_and(|last| counts.unsigned_abs() > last.unsigned_abs() + DITHER_COUNTS) {
            self.was_sent_to_zero = false;
        }

        let here = Span::at(counts);
        let before = if self.counts.is_some() { self.spans[0] } else { here };
        self.spans = [here.including(self.target.unwrap_or(counts)), before];
        let has_arrived = stands && self.target.is_none_or(|target| is_near(target, counts));
        self.reach =
            if has_arrived { self.spans[0] } else { self.reach }.including(counts).including(encoder);
        self.counts = Some(counts);
    }

    fn lose(&mut self, counts: i32) {
        self.anchor = self.position_m().filter(|_| self.is_spool()).map(|length_m| (counts, length_m));
        (self.restarted, self.target, self.blind_target) = (true, None, None);
    }

    /// Whether the moves sent can explain this reading. Before the first move any reading passes, because the
    /// drive may be finishing another program's move.
    fn is_within_reach(&self, counts: i32) -> bool {
        let overshoot = f64::from(self.reach.max.abs_diff(self.reach.min)) / 2.0;
        self.target.is_none() || self.reach.contains(counts, self.slack_counts() + overshoot)
    }

    fn looks_swapped(&self, counts: i32) -> bool {
        let swapped = swap_words(counts);
        match self.counts {
            Some(_) => !self.is_within_reach(counts) && self.is_within_reach(swapped),
            None => {
                swapped.unsigned_abs() < counts.unsigned_abs()
                    && f64::from(swapped.unsigned_abs()) < PLAUSIBLE_M * self.counts_per_m.abs()
                    && self
                        .anchor
                        .is_none_or(|(anchor, _)| swapped.abs_diff(anchor) < counts.abs_diff(anchor))
            }
        }
    }

    /// Decides whether the zero survived a blind move. A drive that restarted before the move runs from 0 to
    /// the target, and then reads as if nothing were wrong. So the zero is kept only if the motor is seen off
    /// that path, or stationary short of the target.
    fn decide_blind_move(&mut self, counts: i32, stands: bool) {
        let Some(target) = self.blind_target else { return };
        let slack = self.slack_counts();
        if stands && Span::at(target).contains(counts, slack) {
            self.lose(counts);
        } else if stands || !Span::at(0).including(target).contains(counts, slack) {
            self.blind_target = None;
        }
    }

    fn explains_zero(&self, signs: RestartSigns) -> bool {
        let could_get_there = self.was_sent_to_zero || self.spans[0].contains(0, self.slack_counts());
        let stood_there = self.spans.iter().all(|span| is_near(span.min, 0) && is_near(span.max, 0));
        let in_doubt = signs.dropped_enable || (signs.was_silent && !self.is_absolute());
        stood_there || (could_get_there && !in_doubt)
    }

    /// Compares the first reading with the state that the last run saved.
    fn resume(&mut self, counts: i32, encoder: i32) {
        match (self.role, self.anchor) {
            (Role::Spool { described_length_m }, None) => self.anchor = Some((counts, described_length_m)),
            (Role::Spool { .. }, Some((_, length_m))) if is_near(counts, 0) => {
                self.anchor = Some((counts, length_m))
            }
            (Role::Leg, Some(_)) => {
                self.restarted = match self.rest_counts {
                    Some(rest) => !Span::at(counts).including(encoder).contains(rest, self.slack_counts()),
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

    /// Makes the leg's current position its zero.
    pub fn home(&mut self) {
        self.anchor = self.counts.map(|counts| (counts, 0.0));
        (self.restarted, self.has_strayed, self.rest_counts) = (false, false, self.counts);
    }

    /// Clears a spool's restart, so that it continues from the last length that it reported. Legs are
    /// unaffected.
    pub fn reset(&mut self) {
        self.restarted &= !self.is_spool();
        self.has_strayed &= !self.is_spool();
    }

    /// The leg's state to save, or `None` if there is nothing to save.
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

    const SILENT: RestartSigns = RestartSigns { dropped_enable: false, was_silent: true };
    const DROPPED: RestartSigns = RestartSigns { dropped_enable: true, was_silent: false };

    impl Zero {
        fn read(&mut self, counts: i32, signs: RestartSigns) {
            self.observe(counts, counts, self.counts == Some(counts), signs);
        }
    }

    fn homed(rest_counts: Option<i32>) -> Zero {
        Zero::of_leg(2e6, false, Some(LegState { zero_counts: Some(700), rest_counts }))
    }

    #[test]
    fn a_zero_that_no_move_explains_is_a_restart() {
        for (from, target, signs, restarted) in [
            (5000, 4000, RestartSigns::default(), true),
            (5000, -5000, RestartSigns::default(), false),
            (5000, 0, RestartSigns::default(), false),
            (5000, -5000, SILENT, true),
            (50, 60, DROPPED, true),
            (0, 0, SILENT, false),
        ] {
            let mut zero = homed(Some(from));
            zero.read(from, RestartSigns::default());
            zero.aim(target);
            zero.read(1, signs);
            assert_eq!(zero.is_known(), !restarted, "from {from} to {target}, {signs:?}");
        }
    }

    #[test]
    fn a_restart_between_runs_is_seen_even_after_a_crash() {
        for (rest, found, known) in
            [(Some(700), 702, true), (Some(700), 0, false), (None, 0, false), (None, 9000, true)]
        {
            let mut zero = homed(rest);
            zero.read(found, RestartSigns::default());
            assert_eq!(zero.is_known(), known, "left at {rest:?}, found at {found}");
        }
    }

    #[test]
    fn the_spool_keeps_its_length_through_a_restart_or_a_crash() {
        let state = TetherState { described_length_m: 1.16, length_m: 1.0, spool_counts: 50_000 };
        for (found, length_m) in [(0, 1.0), (50_000, 1.0), (60_000, 1.01)] {
            let mut zero = Zero::of_spool(1e6, 1.0, Some(state));
            zero.read(found, RestartSigns::default());
            assert_eq!((zero.position_m(), zero.is_known()), (Some(length_m), true));
        }
    }

    #[test]
    fn swapped_words_are_seen_at_first_sight_or_in_the_first_move() {
        // 1000 is 0000 03E8, and −1000 is FFFF FC18.
        for swapped in [0x03E8_0000, 0xFC18_FFFF_u32.cast_signed()] {
            let mut found = Zero::of_leg(2e6, true, None);
            found.read(swapped, RestartSigns::default());
            assert!(found.is_misread() && !found.has_strayed());

            let mut moved = Zero::of_leg(2e6, true, None);
            moved.read(0, RestartSigns::default());
            moved.aim(2 * swap_words(swapped));
            moved.read(swapped, RestartSigns::default());
            assert!(moved.is_misread() && moved.has_strayed());
            assert_eq!([0.0, 0.001].map(|level_m| moved.level_counts(level_m)), [Some(0), None]);
        }
    }

    #[test]
    fn a_blind_move_keeps_the_zero_only_if_a_restart_is_ruled_out() {
        for (readings, known) in
            [([5000, 3000, 700], true), ([400, 400, 400], true), ([400, 700, 700], false)]
        {
            let mut zero = homed(Some(5000));
            zero.read(5000, RestartSigns::default());
            zero.aim(400);
            zero.aim_blind(700);
            readings.into_iter().for_each(|counts| zero.read(counts, SILENT));
            assert_eq!((zero.is_known(), zero.is_undecided()), (known, false), "{readings:?}");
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
