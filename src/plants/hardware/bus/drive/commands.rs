//! The rules for which commands are sent to a drive, and when.
//!
//! A move is sent only to a drive that is known to be healthy. Halt and level commands are absolute and safe
//! to repeat, so they are sent to every drive that might receive them, until its own readings confirm them.

use super::Drive;
use crate::plants::hardware::bus::progress::{BLIND_REPEAT_S, Sent};
use crate::plants::hardware::bus::state::{Action, DriveState, TimedAction};
use crate::plants::hardware::modbus::{Link, LinkError, Transport};
use crate::plants::hardware::plan::MIN_MOVE_SPACING_S;
use crate::plants::hardware::profile::{Operands, Write};
use crate::signals::{Device, DriveCondition};

/// A leg's lowest speed, as a fraction of its full speed, so that no move ends in a long crawl.
const MIN_SPEED_SHARE: f64 = 0.01;

impl Drive {
    pub fn has_work(&mut self) -> bool {
        self.next_action() != Action::None || self.state(|state| state.clearing) || self.heartbeat_is_due()
    }

    /// Whether a halt or a level command is due to be sent.
    pub fn is_stopping(&mut self) -> bool {
        self.next_action().is_stop()
    }

    /// Whether such a command has not been sent even once.
    pub fn has_unsent_stop(&mut self) -> bool {
        let action = self.next_action();
        action.is_stop() && self.progress.sent.is_none_or(|sent| sent.action != action)
    }

    /// Whether the last stop command went unanswered, and is not yet due to be repeated.
    pub fn is_between_blind_stops(&self) -> bool {
        let is_blind_stop = |sent: &Sent| sent.action.is_stop() && !sent.is_acknowledged;
        self.progress.sent.filter(is_blind_stop).is_some_and(|sent| self.now_s() - sent.at_s < BLIND_REPEAT_S)
    }

    pub async fn command(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let action = self.next_action();
        // The drive is answering again but may have restarted, which its position would show.
        if matches!(action, Action::Level { .. }) && self.signs.any() && self.is_answering() {
            match self.read_position(link).await {
                Err(error @ LinkError::Down(_)) => return Err(error),
                _ if self.next_action() != action => return Ok(()),
                _ => {}
            }
        }
        match action {
            Action::None => {}
            Action::Halt => self.send_halt(link).await?,
            Action::Jog { counts, speed_m_s } => self.send_move(link, action, counts, speed_m_s).await?,
            Action::Move { position_m, speed_m_s } | Action::Level { position_m, speed_m_s } => {
                if let Some(counts) = self.state(|state| state.zero.counts_at(position_m)) {
                    self.send_move(link, action, counts, speed_m_s).await?;
                }
            }
        }
        if self.state(|state| state.clearing) {
            self.write(link, &profile.clear_alarm, Operands::default()).await?;
            self.read_status(link).await?;
            self.state(|state| state.clearing = false);
        }
        if let Some(heartbeat) = profile.heartbeat.as_ref().filter(|_| self.heartbeat_is_due()) {
            self.heartbeat_s = self.now_s();
            self.write(link, &heartbeat.writes, Operands::default()).await?;
        }
        Ok(())
    }

    /// What the drive should be doing now: the cycle's demand, after any override and the safety rules.
    pub(super) fn demand(&mut self) -> TimedAction {
        let (from_cycle, now_s) = (*self.demands.read(), self.now_s());
        let mut table = self.context.table();
        let is_emergency = table.interlocks.is_some_and(|inputs| inputs.emergency_stop);
        let overruled = &mut table.drives[self.plan.index()].overruled;
        // Make the override a halt for good: the cycle would latch the emergency stop, but may not be
        // running.
        overruled.iter_mut().filter(|_| is_emergency).for_each(|forced| forced.action = Action::Halt);
        let demand = overruled.unwrap_or(from_cycle);

        let is_unread = self.position_at_s.is_some_and(|at_s| now_s - at_s > self.context.max_reading_age_s);
        let action = match demand.action {
            Action::None => Action::None,
            _ if is_emergency || self.must_halt => Action::Halt,
            // A drive that returns after a long absence must not start by itself.
            Action::Move { .. } | Action::Jog { .. }
                if now_s - demand.given_s > self.context.demand_timeout_s =>
            {
                Action::None
            }
            // The cycle also levels a leg whose reading is stale, but along a ramp from a position that may
            // be out of date.
            Action::Move { .. } if is_unread => self.level.unwrap_or(Action::Halt),
            action => action,
        };
        TimedAction { action, ..demand }
    }

    /// The demanded action if it is due and allowed, or else `Action::None`.
    fn next_action(&mut self) -> Action {
        let (demand, now_s) = (self.demand(), self.now_s());
        let is_due = match self.progress.sent {
            None => true,
            Some(sent) if sent.action == demand.action => {
                self.progress.needs_repeat(now_s, self.is_answering())
            }
            Some(sent) => demand.action == Action::Halt || now_s - sent.at_s >= MIN_MOVE_SPACING_S,
        };
        let is_allowed = is_due
            && self.state(|state| match demand.action {
                Action::None => false,
                Action::Halt => self.must_halt || !state.has_confirmed(demand),
                Action::Level { position_m, .. } => {
                    !state.has_confirmed(demand) && self.may_level(state, position_m)
                }
                Action::Jog { .. } => {
                    self.is_in_touch() && state.condition().is_some() && !state.is_held(demand.action)
                }
                Action::Move { position_m, .. } => {
                    let is_ready = self.is_in_touch() && state.condition() == Some(DriveCondition::Ready);
                    let fits = state.zero.counts_at(position_m).is_some();
                    if is_ready && !fits {
                        state.refusal = Some(format!("{position_m} m from its zero does not fit 32 bits"));
                    }
                    is_ready && fits && !state.zero.is_undecided()
                }
            });
        if is_allowed { demand.action } else { Action::None }
    }

    fn may_level(&self, state: &DriveState, position_m: f64) -> bool {
        let Some(target) = state.zero.level_counts(position_m) else { return false };
        let is_fresh = |at_s: f64| self.now_s() - at_s < self.context.max_reading_age_s;
        let is_stopped_by_itself = (state.alarm.is_some() || state.is_disabled) && is_fresh(self.status_at_s);
        let awaits_reading = state.zero.is_undecided() && self.position_at_s.is_some_and(is_fresh);
        let is_safe_blind = || state.zero.is_absolute() || self.stays_in_travel_from_anywhere(target);
        !is_stopped_by_itself && !awaits_reading && (self.is_in_touch() || is_safe_blind())
    }

    /// Whether a move to `target` stays within the leg's travel even after an unnoticed restart. A restarted
    /// leg counts from where it stood, so it would overshoot by that much.
    fn stays_in_travel_from_anywhere(&self, target: i32) -> bool {
        let (Some(legs), leg) = (&self.context.plan.legs, self.plan.index()) else { return false };
        let ends_m = legs.stroke_m(leg).map(|from_m| from_m + f64::from(target) / self.plan.counts_per_m);
        legs.travel_m[leg].is_none_or(|[min_m, max_m]| min_m <= ends_m[0] && ends_m[1] <= max_m)
    }

    async fn send_halt(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        self.send(link, Action::Halt, None, &profile.stop).await?;
        self.state(|state| state.zero.halted());
        self.must_halt = false;
        Ok(())
    }

    async fn send_move(
        &mut self,
        link: &mut Link<impl Transport>,
        action: Action,
        target: i32,
        top_speed_m_s: f64,
    ) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let is_step = matches!(action, Action::Move { .. }) && self.plan.device != Device::Spool;
        let is_under_way = |sent: &Sent| sent.is_acknowledged && sent.target == Some(target);
        if is_step
            && !self.progress.needs_repeat(self.now_s(), true)
            && let Some(sent) = self.progress.sent.filter(is_under_way)
        {
            self.progress.sent = Some(Sent { action, ..sent });
            self.state(|state| (state.done, state.confirmed) = (action, None));
            return Ok(());
        }
        if !self.enabled {
            match self.write(link, &profile.enable, Operands::default()).await {
                Ok(()) => self.enabled = true,
                Err(error) if !action.is_stop() => return Err(error),
                Err(_) => {}
            }
        }
        let speed_m_s = if is_step { self.step_speed_m_s(target, top_speed_m_s) } else { top_speed_m_s };
        let wanted = speed_m_s * self.plan.speed_per_m_s + self.speed_remainder;
        let speed = wanted.round().clamp(1.0, self.plan.profile.max_speed().into()) as u32;
        self.speed_remainder = match self.plan.device {
            Device::Spool => (wanted - f64::from(speed)).clamp(-0.5, 0.5),
            _ => 0.0,
        };

        let is_in_touch = self.is_in_touch();
        self.state(|state| {
            if state.zero.rest_counts.is_some() {
                self.context.worth_saving.notify_one();
            }
            if is_in_touch { state.zero.aim(target) } else { state.zero.aim_blind(target) }
        });
        let result = self.send(link, action, Some((target, speed)), &profile.move_to).await;
        self.state(|state| {
            state.refusal = result.as_ref().err().map(|error| format!("a move failed: {error}"))
        });
        result
    }

    /// The speed at which a leg reaches its target just as its next move arrives. Full speed would shake the
    /// table.
    fn step_speed_m_s(&self, target: i32, top_speed_m_s: f64) -> f64 {
        let ahead_counts = f64::from(target) - self.progress.expected_counts(self.now_s());
        let bus_period_s = self.context.measured_period_s(self.plan.device).unwrap_or(0.0);
        let speed_m_s =
            (ahead_counts / self.plan.counts_per_m).abs() / bus_period_s.max(self.context.loop_period_s);
        speed_m_s.max(MIN_SPEED_SHARE * top_speed_m_s).min(top_speed_m_s)
    }

    /// Sends a halt, or a move to a target at a speed.
    async fn send(
        &mut self,
        link: &mut Link<impl Transport>,
        action: Action,
        motion: Option<(i32, u32)>,
        writes: &[Write],
    ) -> Result<(), LinkError> {
        let (target, speed) = motion.unwrap_or_default();
        let sent = Sent {
            action,
            at_s: self.now_s(),
            target: motion.map(|_| target),
            counts_per_s: f64::from(speed) / self.plan.speed_per_m_s * self.plan.counts_per_m.abs(),
            is_acknowledged: false,
        };
        self.progress.record_write(sent);
        self.state(|state| (state.done, state.confirmed, state.is_still) = (Action::None, None, false));
        self.write(link, writes, Operands { target, speed, counter: 0 }).await?;
        self.progress.sent = Some(Sent { is_acknowledged: true, ..sent });
        self.state(|state| state.done = action);
        Ok(())
    }

    fn heartbeat_is_due(&self) -> bool {
        let is_due = |period_s| self.now_s() - self.heartbeat_s >= period_s;
        self.enabled && self.plan.profile.heartbeat.as_ref().is_some_and(|beat| is_due(beat.period_s))
    }

    /// Sends a sequence of writes. All the writes of a stop are sent even without replies, because the drive
    /// may still be receiving them.
    async fn write(
        &mut self,
        link: &mut Link<impl Transport>,
        writes: &[Write],
        operands: Operands,
    ) -> Result<(), LinkError> {
        self.counter = self.counter.wrapping_add(1);
        let is_stop = self.progress.sent.is_some_and(|sent| sent.action.is_stop() && !sent.is_acknowledged);
        let mut outcome = Ok(());
        for write in writes {
            let registers =
                write.render(Operands { counter: self.counter, ..operands }, self.plan.profile.write_order);
            let result = link.write(self.plan.unit, &registers).await;
            match self.note_reply(result) {
                Err(error) if !is_stop || error.is_answer() => return Err(error),
                result => outcome = outcome.and(result),
            }
        }
        outcome
    }
}
