//! One drive on a bus.

use std::sync::Arc;

use triple_buffer::{Input, Output};

use super::zero::{Doubts, is_near};
use super::{Action, DriveState, TimedAction};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::modbus;
use crate::plants::hardware::modbus::{Link, LinkError};
use crate::plants::hardware::plan::{DrivePlan, MIN_MOVE_SPACING_S};
use crate::plants::hardware::profile::{Operands, Write};
use crate::settings::ModbusTable::HoldingRegister;
use crate::signals::{Device, DriveCondition};

/// No drive restarts faster than this.
const RESTART_S: f64 = 0.3;

#[derive(Debug, Clone, Copy)]
pub struct DriveSample {
    /// When it last answered anything.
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
    position: (f64, f64),
    /// Nothing has failed since its position was last read.
    in_touch: bool,
    doubts: Doubts,
    enabled: bool,
    /// The target and speed that it last acknowledged.
    sent: Option<(i32, u32)>,
    /// What rounding has taken off the speed so far, to be made up by later moves.
    speed_remainder: f64,
    counter: u16,
    written_s: f64,
    heartbeat_s: f64,
}

impl Drive {
    pub fn new(
        plan: DrivePlan,
        context: Arc<DriverContext>,
        demands: Output<TimedAction>,
        samples: Input<Option<DriveSample>>,
    ) -> Self {
        Self {
            plan,
            context,
            demands,
            samples,
            position: (0.0, 0.0),
            in_touch: false,
            doubts: Doubts::default(),
            enabled: false,
            sent: None,
            speed_remainder: 0.0,
            counter: 0,
            written_s: f64::MIN,
            heartbeat_s: f64::MIN,
        }
    }

    pub fn device(&self) -> Device {
        self.plan.device
    }

    pub fn lose_touch(&mut self) {
        self.in_touch = false;
    }

    pub fn has_work(&mut self) -> bool {
        self.next_action() != Action::None || self.state(|state| state.clearing) || self.heartbeat_is_due()
    }

    pub async fn command(&mut self, link: &mut Link) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        if self.next_action() == Action::Halt {
            self.write(link, &profile.stop, Operands::default()).await?;
            self.state(|state| state.zero.halted());
            self.acknowledged(Action::Halt, None);
        }
        // It may have restarted meanwhile, and a move from the wrong zero would tilt the table.
        if !self.in_touch {
            self.read_position(link).await?;
        }
        if self.state(|state| state.clearing) {
            self.write(link, &profile.clear_alarm, Operands::default()).await?;
            self.read_status(link).await?;
            self.state(|state| state.clearing = false);
        }
        if let Some(heartbeat) = profile.heartbeat.as_ref().filter(|_| self.heartbeat_is_due()) {
            self.heartbeat_s = self.context.clock.now_s();
            self.write(link, &heartbeat.writes, Operands::default()).await?;
        }
        let action = self.next_action();
        match action {
            Action::Jog { counts, speed_m_s } => self.send_move(link, action, counts, speed_m_s).await,
            Action::Move { position_m, speed_m_s } => {
                match self.state(|state| state.zero.counts_at(position_m)) {
                    Some(counts) => self.send_move(link, action, counts, speed_m_s).await,
                    None => Ok(()),
                }
            }
            Action::None | Action::Halt => Ok(()),
        }
    }

    /// The newest demand, if it is yet to be sent and may be.
    fn next_action(&mut self) -> Action {
        let (from_cycle, now_s) = (*self.demands.read(), self.context.clock.now_s());
        let is_rested = now_s - self.written_s >= MIN_MOVE_SPACING_S;
        let patience_s = self.context.patience_s;
        self.state(|state| {
            let TimedAction { action, given_s } = state.overruled.unwrap_or(from_cycle);
            // A drive that returns after a long absence must not start by itself.
            let may_move = is_rested && now_s - given_s < patience_s && state.alarm.is_none();
            let is_allowed = match action {
                Action::None | Action::Halt => true,
                Action::Jog { .. } => may_move && state.condition().is_some(),
                Action::Move { position_m, .. } if state.condition() == Some(DriveCondition::Ready) => {
                    let fits = state.zero.counts_at(position_m).is_some();
                    if !fits {
                        state.refusal = Some(format!("{position_m} m from its zero does not fit 32 bits"));
                    }
                    may_move && fits
                }
                Action::Move { .. } => false,
            };
            if is_allowed && action != state.done { action } else { Action::None }
        })
    }

    async fn send_move(
        &mut self,
        link: &mut Link,
        action: Action,
        target: i32,
        speed_m_s: f64,
    ) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let mut wanted = speed_m_s * self.plan.speed_per_m_s;
        if self.plan.device == Device::Spool {
            wanted += self.speed_remainder;
        }
        let speed = wanted.round().clamp(1.0, profile.max_speed().into()) as u32;
        if self.sent != Some((target, speed)) {
            if !self.enabled {
                self.write(link, &profile.enable, Operands::default()).await?;
                self.enabled = true;
            }
            if self.state(|state| state.zero.rest_counts.is_some()) {
                self.context.worth_saving.notify_one();
            }
            self.state(|state| state.zero.aim(target));
            self.sent = None;
            self.state(|state| state.done = Action::None);
            let result = self.write(link, &profile.move_to, Operands { target, speed, counter: 0 }).await;
            self.state(|state| {
                state.refusal = result.as_ref().err().map(|error| format!("a move failed: {error}"))
            });
            result?;
            self.speed_remainder = (wanted - f64::from(speed)).clamp(-0.5, 0.5);
        }
        self.acknowledged(action, Some((target, speed)));
        Ok(())
    }

    fn acknowledged(&mut self, action: Action, sent: Option<(i32, u32)>) {
        self.sent = sent;
        self.state(|state| state.done = action);
    }

    fn heartbeat_is_due(&self) -> bool {
        let since_s = self.context.clock.now_s() - self.heartbeat_s;
        self.enabled && self.plan.profile.heartbeat.as_ref().is_some_and(|beat| since_s >= beat.period_s)
    }

    async fn write(
        &mut self,
        link: &mut Link,
        writes: &[Write],
        operands: Operands,
    ) -> Result<(), LinkError> {
        self.counter = self.counter.wrapping_add(1);
        self.written_s = self.context.clock.now_s();
        self.state(|state| state.is_still = false);
        for write in writes {
            let operands = Operands { counter: self.counter, ..operands };
            link.write(self.plan.unit, &write.render(operands, self.plan.profile.write_order)).await?;
        }
        self.report();
        Ok(())
    }

    pub async fn read_position(&mut self, link: &mut Link) -> Result<(), LinkError> {
        let counts = self.read(link, self.plan.profile.position, 2).await?.cast_signed();
        let (at_s, (last_m, last_s)) = (self.context.clock.now_s(), self.position);
        let was_silent = !self.in_touch && at_s - last_s > RESTART_S;
        let doubts = Doubts { was_silent, ..std::mem::take(&mut self.doubts) };
        let is_second_look = self.written_s < last_s && self.in_touch;
        let (position_m, restarted) = self.state(|state| {
            let stayed = state.zero.counts().is_some_and(|before| is_near(before, counts));
            let had_restarted = state.zero.has_restarted();
            state.zero.observe(counts, doubts);
            state.is_still = state.zero.target() == Some(counts) || (stayed && is_second_look);
            (state.zero.position_m(), state.zero.has_restarted() && !had_restarted)
        });
        if restarted {
            self.forget_commands();
            self.context.worth_saving.notify_one();
        }
        (self.position, self.in_touch) = ((position_m.unwrap_or(last_m), at_s), true);
        self.context.table().health(self.plan.device).heard(at_s);
        self.report();
        Ok(())
    }

    pub async fn read_status(&mut self, link: &mut Link) -> Result<(), LinkError> {
        let profile = self.plan.profile.clone();
        let status = self.read(link, profile.status.address, 1).await? as u16;
        let (before, known_alarm) = self.state(|state| (state.status, state.alarm));
        let alarm = match (status & profile.status.alarm_mask != 0, known_alarm, &profile.alarm) {
            (false, ..) => None,
            (true, Some(code), _) => Some(code),
            (true, None, None) => Some(status.into()),
            (true, None, Some(alarm)) => {
                match self.read(link, alarm.address, 1 + u16::from(alarm.wide)).await {
                    // The alarm itself matters more than its code.
                    Err(LinkError::Refused(_)) => Some(status.into()),
                    code => Some(code?),
                }
            }
        };
        let dropped_enable = before.is_some_and(|before| before & !status & profile.status.enabled_mask != 0);
        if dropped_enable || (alarm.is_some() && known_alarm.is_none()) {
            self.forget_commands();
            self.doubts.dropped_enable |= dropped_enable && alarm.is_none();
            self.in_touch = false;
        }
        self.state(|state| (state.status, state.alarm) = (Some(status), alarm));
        self.report();
        Ok(())
    }

    /// After an alarm or a restart the drive is no longer doing what it was told.
    fn forget_commands(&mut self) {
        self.enabled = false;
        self.acknowledged(Action::None, None);
    }

    async fn read(&mut self, link: &mut Link, address: u16, count: u16) -> Result<u32, LinkError> {
        let words = link.read(self.plan.unit, HoldingRegister, address, count).await?;
        Ok(modbus::join(&words, self.plan.profile.read_order))
    }

    fn report(&mut self) {
        if let Some(condition) = self.state(|state| state.condition()) {
            let (at_s, (position_m, position_at_s)) = (self.context.clock.now_s(), self.position);
            self.samples.write(Some(DriveSample { at_s, condition, position_m, position_at_s }));
        }
    }

    fn state<T>(&self, with: impl FnOnce(&mut DriveState) -> T) -> T {
        with(&mut self.context.table().drives[self.plan.index()])
    }
}
