//! Reads and interprets a drive's position and status.

use super::{Drive, DriveSample};
use crate::plants::hardware::bus::progress::Reading;
use crate::plants::hardware::bus::state::Action;
use crate::plants::hardware::modbus::{self, Link, LinkError, Transport};
use crate::settings::ModbusTable::HoldingRegister;

impl Drive {
    pub async fn read_position(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
        let result = self.read_counts(link).await;
        self.state(|state| state.position_error = result.as_ref().err().cloned());
        let (counts, encoder) = result?;
        let (at_s, is_following) = (self.now_s(), counts.abs_diff(encoder) <= self.tolerance_counts);
        self.progress.record_reading(Reading { at_s, counts, is_following });
        self.position_at_s = Some(at_s);

        let (signs, stands) = (std::mem::take(&mut self.signs), self.progress.stands());
        let (was_trusted, had_strayed) =
            self.state(|state| (state.zero.is_trusted(), state.zero.has_strayed()));
        self.state(|state| {
            state.zero.observe(counts, encoder, stands, signs);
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

        // A leg that has arrived is reported at its target, wherever it rests within the tolerance.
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

    /// Reads the commanded position and the encoder's position. They are equal for a drive that reports only
    /// one.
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
        // A jog may still be running after its demand has expired, since expiry only stops it from being
        // sent.
        let action = match (self.demand().action, self.progress.sent) {
            (Action::None, Some(sent)) => sent.action,
            (action, _) => action,
        };
        let (progress, sent) = (&self.progress, self.progress.sent.filter(|sent| sent.action == action));
        self.state(|state| {
            let has_arrived = match action {
                // A leg that is disabled or in alarm is sent nothing, but may already be level.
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
            // If the alarm's code cannot be read, report the alarm anyway.
            (true, None, Some(alarm)) => (self.read(link, alarm.address, 1 + u16::from(alarm.wide)).await)
                .map_or(Some(status.into()), |words| Some(modbus::join(&words, profile.read_order))),
        };
        let dropped_enable = before.is_some_and(|before| before & !status & profile.status.enabled_mask != 0);
        if dropped_enable || (alarm.is_some() && known_alarm.is_none()) {
            self.forget_commands();
            self.signs.dropped_enable |= dropped_enable && alarm.is_none();
        }
        let is_disabled = profile.is_disabled_by_input(status);
        self.state(|state| {
            (state.status, state.alarm, state.is_disabled) = (Some(status), alarm, is_disabled)
        });
        self.status_at_s = self.now_s();
        // Wait for the position, which alone distinguishes a restart from an open enable input.
        if !self.signs.dropped_enable {
            self.report();
        }
        Ok(())
    }

    /// Forgets what was sent, because a drive abandons its commands after an alarm or a restart.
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

    fn report(&mut self) {
        if let Some((condition, position_at_s)) =
            self.state(|state| state.condition()).zip(self.position_at_s)
        {
            let (at_s, position_m) = (position_at_s.min(self.status_at_s), self.position_m);
            self.samples.write(Some(DriveSample { at_s, condition, position_m, position_at_s }));
        }
    }
}
