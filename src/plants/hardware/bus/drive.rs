//! One drive on a bus: what may be sent to it, and what its readings mean.
//!
//! A move needs a drive that is known to be well. A stop does not: halt and level are absolute and can be repeated,
//! so they go to every drive that may hear, until its own readings confirm them.

use std::sync::Arc;

use triple_buffer::{Input, Output};

use super::progress::{BLIND_REPEAT_S, Progress, Reading, Sent};
use super::state::{Action, DriveState, TimedAction};
use super::zero::{DITHER_COUNTS, Doubts};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::modbus::{self, Link, LinkError, Transport};
use crate::plants::hardware::plan::{DrivePlan, MIN_MOVE_SPACING_S};
use crate::plants::hardware::profile::{Operands, Write};
use crate::settings::ModbusTable::HoldingRegister;
use crate::signals::{Device, DriveCondition, Tilt};

/// No drive restarts faster than this.
const RESTART_S: f64 = 0.3;
/// A leg's slowest move, as a share of its full speed, so that none ends in a long crawl.
const MIN_SPEED_SHARE: f64 = 0.01;
/// How near to its target a motor must rest, unless its profile says: this much tilt, or this much tether.
const ARRIVAL_DEG: f64 = 0.02;
const ARRIVAL_TETHER_M: f64 = 50e-6;

#[derive(Debug, Clone, Copy)]
pub struct DriveSample {
    /// The time of its position or of its status, whichever is older.
    pub at_s: f64,
    pub condition: DriveCondition,
    /// The last that could be trusted, with the time of the reading.
    pub position_m: f64,
    pub position_at_s: f64,
}

pub struct Drive {
    plan: DrivePlan,
    context: Arc<DriverContext>,
    demands: Output<TimedAction>,
    samples: Input<Option<DriveSample>>,
    /// `None` for the spool.
    level: Option<Action>,
    tolerance_counts: u32,
    progress: Progress,
    position_m: f64,
    position_at_s: Option<f64>,
    status_at_s: f64,
    /// When it last replied, if only with a refusal.
    heard_s: f64,
    /// Those that have arisen since its position was last read.
    doubts: Doubts,
    /// It has lost its zero or left the span of its moves, and is yet to acknowledge a halt.
    must_halt: bool,
    /// The profile's `enable` has been acknowledged.
    enabled: bool,
    /// What rounding has taken off the speed so far, to be made up by later moves.
    speed_remainder: f64,
    counter: u16,
    heartbeat_s: f64,
}

impl Drive {
    pub fn new(
        plan: DrivePlan,
        context: Arc<DriverContext>,
        demands: Output<TimedAction>,
        samples: Input<Option<DriveSample>>,
    ) -> Self {
        let legs = context.plan.legs.as_ref().filter(|_| plan.device != Device::Spool);
        let arrival_m =
            legs.map_or(ARRIVAL_TETHER_M, |legs| legs.arm_m(plan.index()) * ARRIVAL_DEG.to_radians());
        let usual_counts = (arrival_m * plan.counts_per_m.abs()) as u32;
        let tolerance_counts = plan.profile.tolerance_counts.unwrap_or(usual_counts).max(DITHER_COUNTS);
        let has_commanded = plan.profile.commanded_position.is_some();
        Self {
            level: context.leg_actions(Tilt::LEVEL).get(plan.index()).copied(),
            progress: Progress::new(if has_commanded { DITHER_COUNTS } else { tolerance_counts }),
            tolerance_counts,
            plan,
            context,
            demands,
            samples,
            position_m: 0.0,
            position_at_s: None,
            status_at_s: f64::MIN,
            heard_s: f64::MIN,
            doubts: Doubts::default(),
            must_halt: false,
            enabled: false,
            speed_remainder: 0.0,
            counter: 0,
            heartbeat_s: f64::MIN,
        }
    }

    pub fn device(&self) -> Device {
        self.plan.device
    }

    pub fn has_work(&mut self) -> bool {
        self.next_action() != Action::None || self.state(|state| state.clearing) || self.heartbeat_is_due()
    }

    /// Whether it has a halt or a levelling to send.
    pub fn is_stopping(&mut self) -> bool {
        self.next_action().is_stop()
    }

    /// Whether that has not gone out even once.
    pub fn has_unsent_stop(&mut self) -> bool {
        let action = self.next_action();
        action.is_stop() && self.progress.sent.is_none_or(|sent| sent.action != action)
    }

    /// Whether its last stop went unanswered, and is not yet due again.
    pub fn is_between_blind_stops(&self) -> bool {
        let is_blind_stop = |sent: &Sent| sent.action.is_stop() && !sent.is_acknowledged;
        self.progress.sent.filter(is_blind_stop).is_some_and(|sent| self.now_s() - sent.at_s < BLIND_REPEAT_S)
    }

    pub async fn command(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let action = self.next_action();
        // It is back from what may have been a restart, and its position would show that.
        if matches!(action, Action::Level { .. }) && self.doubts.any() && self.is_answering() {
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

    /// What the drive is meant to be doing now.
    fn demand(&mut self) -> TimedAction {
        let (from_cycle, now_s) = (*self.demands.read(), self.now_s());
        let mut table = self.context.table();
        let is_emergency = table.interlocks.is_some_and(|inputs| inputs.emergency_stop);
        let overruled = &mut table.drives[self.plan.index()].overruled;
        // The cycle would latch an emergency stop, but an override means that it may not be running.
        overruled.iter_mut().filter(|_| is_emergency).for_each(|forced| forced.action = Action::Halt);
        let demand = overruled.unwrap_or(from_cycle);

        let is_unread = self.position_at_s.is_some_and(|at_s| now_s - at_s > self.context.max_reading_age_s);
        let action = match demand.action {
            Action::None => Action::None,
            _ if is_emergency || self.must_halt => Action::Halt,
            // A drive that returns after a long absence must not start by itself.
            Action::Move { .. } | Action::Jog { .. } if now_s - demand.given_s > self.context.patience_s => {
                Action::None
            }
            // The cycle is levelling such a leg too, but along a ramp from where it may no longer be.
            Action::Move { .. } if is_unread => self.level.unwrap_or(Action::Halt),
            action => action,
        };
        TimedAction { action, ..demand }
    }

    /// The demand, if it is to be sent now and may be.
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

    /// A leg that has restarted unseen counts from where it stood, so it would go that much too far.
    fn stays_in_travel_from_anywhere(&self, target: i32) -> bool {
        let (Some(legs), leg) = (&self.context.plan.legs, self.plan.index()) else { return false };
        let ends_m = legs.stroke_m(leg).map(|from_m| from_m + f64::from(target) / self.plan.counts_per_m);
        legs.travel_m[leg].is_none_or(|[min_m, max_m]| min_m <= ends_m[0] && ends_m[1] <= max_m)
    }

    fn is_answering(&self) -> bool {
        self.now_s() - self.heard_s < RESTART_S
    }

    /// Whether it cannot have restarted since its position was last read.
    fn is_in_touch(&self) -> bool {
        self.is_answering() && !self.doubts.any()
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

    /// The speed at which a leg arrives as its next move comes. At full speed it would shake the table.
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

    /// A stop's writes all go out even if no reply comes, because the drive may be hearing them.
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

    pub async fn read_position(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let result = self.read_counts(link).await;
        self.state(|state| state.position_error = result.as_ref().err().cloned());
        let (counts, encoder) = result?;
        let (at_s, is_following) = (self.now_s(), counts.abs_diff(encoder) <= self.tolerance_counts);
        self.progress.record_reading(Reading { at_s, counts, is_following });
        self.position_at_s = Some(at_s);

        let (doubts, stands) = (std::mem::take(&mut self.doubts), self.progress.stands());
        let (was_trusted, had_strayed) =
            self.state(|state| (state.zero.is_trusted(), state.zero.has_strayed()));
        self.state(|state| {
            state.zero.observe(counts, encoder, stands, doubts);
            state.is_still = stands;
        });
        let (is_trusted, has_strayed) =
            self.state(|state| (state.zero.is_trusted(), state.zero.has_strayed()));
        self.must_halt |= has_strayed && !had_strayed;
        if was_trusted && !is_trusted {
            self.must_halt |= !stands;
            self.forget_commands();
            self.context.worth_saving.notify_one();
        }
        self.judge_arrival(at_s);

        // A leg that has arrived is reported at its target, however far within the tolerance it rests.
        let arrived_at =
            self.progress.sent.and_then(|sent| sent.target).filter(|_| self.progress.has_arrived());
        let shown = arrived_at.filter(|_| self.level.is_some()).unwrap_or(if is_following {
            counts
        } else {
            encoder
        });
        self.position_m = self.state(|state| state.zero.position_at_m(shown)).unwrap_or(self.position_m);
        self.context.table().health(self.plan.device).heard(at_s);
        self.report();
        Ok(())
    }

    /// The commanded position and the encoder's. They are the same for a drive that gives only one.
    async fn read_counts(&mut self, link: &mut Link<impl Transport>) -> Result<(i32, i32), LinkError> {
        let profile = self.plan.profile.clone();
        let join = |words: &[u16]| modbus::join(words, profile.read_order).cast_signed();
        let (mut commanded, mut encoder) = (None, 0);
        for (address, count) in profile.position_reads() {
            let words = self.read(link, address, count).await?;
            let value_at =
                |own: u16| Some(join(words.get(usize::from(own.checked_sub(address)?)..)?.get(..2)?));
            commanded = profile.commanded_position.and_then(value_at).or(commanded);
            encoder = value_at(profile.position).unwrap_or(encoder);
        }
        Ok((commanded.unwrap_or(encoder), encoder))
    }

    fn judge_arrival(&mut self, at_s: f64) {
        // A jog may outlast its demand, which only says whether it may still be sent.
        let action = match (self.demand().action, self.progress.sent) {
            (Action::None, Some(sent)) => sent.action,
            (action, _) => action,
        };
        let (progress, sent) = (&self.progress, self.progress.sent.filter(|sent| sent.action == action));
        self.state(|state| {
            let has_arrived = match action {
                // A leg that has stopped by itself is sent nothing, but may well stand level.
                Action::Level { position_m, .. } => {
                    (sent.is_some() || state.alarm.is_some() || state.is_disabled)
                        && state.zero.is_trusted()
                        && !state.zero.is_undecided()
                        && state.zero.counts_at(position_m).is_some_and(|target| progress.stands_at(target))
                }
                _ => sent.is_some() && progress.has_arrived(),
            };
            if has_arrived {
                state.confirmed = Some((action, at_s));
            }
            state.is_off_target = sent.is_some() && !has_arrived && progress.stands();
        });
    }

    pub async fn read_status(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let result = self.read(link, profile.status.address, 1).await;
        self.state(|state| state.status_error = result.as_ref().err().cloned());
        let status = modbus::join(&result?, profile.read_order) as u16;
        let (before, known_alarm) = self.state(|state| (state.status, state.alarm));
        let alarm = match (status & profile.status.alarm_mask != 0, known_alarm, &profile.alarm) {
            (false, ..) => None,
            (true, Some(code), _) => Some(code),
            (true, None, None) => Some(status.into()),
            // The alarm itself matters more than its code.
            (true, None, Some(alarm)) => (self.read(link, alarm.address, 1 + u16::from(alarm.wide)).await)
                .map_or(Some(status.into()), |words| Some(modbus::join(&words, profile.read_order))),
        };
        let dropped_enable = before.is_some_and(|before| before & !status & profile.status.enabled_mask != 0);
        if dropped_enable || (alarm.is_some() && known_alarm.is_none()) {
            self.forget_commands();
            self.doubts.dropped_enable |= dropped_enable && alarm.is_none();
        }
        let is_disabled = profile.is_disabled_by_input(status);
        self.state(|state| {
            (state.status, state.alarm, state.is_disabled) = (Some(status), alarm, is_disabled)
        });
        self.status_at_s = self.now_s();
        // Only its position tells a restart from an open enable input.
        if !self.doubts.dropped_enable {
            self.report();
        }
        Ok(())
    }

    /// After an alarm or a restart the drive is no longer doing what it was told.
    fn forget_commands(&mut self) {
        (self.enabled, self.progress.sent) = (false, None);
        self.state(|state| state.done = Action::None);
    }

    async fn read(
        &mut self,
        link: &mut Link<impl Transport>,
        address: u16,
        count: u16,
    ) -> Result<Vec<u16>, LinkError> {
        let result = link.read(self.plan.unit, HoldingRegister, address, count).await;
        self.note_reply(result)
    }

    fn note_reply<T>(&mut self, result: Result<T, LinkError>) -> Result<T, LinkError> {
        if result.as_ref().err().is_none_or(LinkError::is_answer) {
            self.doubts.was_silent |= !self.is_answering();
            self.heard_s = self.now_s();
        }
        result
    }

    fn report(&mut self) {
        if let Some((condition, position_at_s)) =
            self.state(|state| state.condition()).zip(self.position_at_s)
        {
            let (at_s, position_m) = (position_at_s.min(self.status_at_s), self.position_m);
            self.samples.write(Some(DriveSample { at_s, condition, position_m, position_at_s }));
        }
    }

    fn now_s(&self) -> f64 {
        self.context.clock.now_s()
    }

    fn state<T>(&self, with: impl FnOnce(&mut DriveState) -> T) -> T {
        with(&mut self.context.table().drives[self.plan.index()])
    }
}
