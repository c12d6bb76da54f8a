//! The cycle's side of the exchange with an external law: when to send an observation, which reply applies,
//! and when the law is late.

use super::monitors::Monitors;
use crate::controller::estimation::Estimate;
use crate::controller::laws::Targets;
use crate::controller::safety::{Findings, SpoolRamp};
use crate::settings::Bench;
use crate::signals::{Fault, LawInput, Observation, Readings, Reply};

/// The tolerance for comparing times, which are sums of periods and so have rounding errors.
const ROUNDING_S: f64 = 1e-7;

/// The state of the exchange. It lasts for the whole run, so that `seq` keeps counting across hand-overs.
#[derive(Debug)]
pub struct Exchange {
    period_s: f64,
    deadline_s: f64,
    is_tethered: bool,
    next_seq: u64,
    /// The state that exists only while the law is in command.
    command: Option<InCommand>,
}

#[derive(Debug)]
struct InCommand {
    /// The oldest observation whose reply is still accepted.
    oldest_seq: u64,
    observed_s: f64,
    awaited_since_s: Option<f64>,
    reply: Option<Reply>,
}

impl Exchange {
    pub fn new(bench: &Bench) -> Self {
        Self {
            period_s: bench.controller.period_s(bench.timing.rate_hz),
            deadline_s: bench.controller.deadline_s,
            is_tethered: bench.tether.attached,
            next_seq: 0,
            command: None,
        }
    }

    /// The law's current reply.
    pub fn reply(&self) -> Option<Reply> {
        self.command.as_ref()?.reply
    }

    /// Takes this cycle's input from the law. The law's failures are faults only while it is in command.
    #[inline(always)]
    pub fn receive(&mut self, clock_s: f64, readings: &Readings, findings: &mut Findings) {
        let Some(command) = &mut self.command else { return };
        match readings.law {
            Some(LawInput::Failed(fault)) => return findings.add(fault, None, 0.0),
            Some(LawInput::Reply(reply)) if !reply.is_finite() => {
                return findings.add(Fault::ControllerInvalid, None, 0.0);
            }
            Some(LawInput::Reply(reply)) if (command.oldest_seq..self.next_seq).contains(&reply.seq) => {
                (command.reply, command.oldest_seq) = (Some(reply), reply.seq + 1);
                // A slow law skips observations, and starts on the newest one now.
                command.awaited_since_s = (command.oldest_seq < self.next_seq).then_some(clock_s);
            }
            _ => {}
        }
        if let Some(since_s) = command.awaited_since_s {
            findings.add_if_above(
                Fault::ControllerLate,
                None,
                clock_s - since_s,
                self.deadline_s - ROUNDING_S,
            );
        }
    }

    /// Drops the current reply. Call it in each cycle in which the law is not in command.
    pub fn pause(&mut self) {
        self.command = None;
    }

    /// Returns an observation, if one is due. Call it in each cycle in which the law is in command.
    pub fn observe(
        &mut self,
        (clock_s, t_s): (f64, Option<f64>),
        monitors: &Monitors,
        estimate: &Estimate,
        spool: &SpoolRamp,
        targets: &Targets,
    ) -> Option<Observation> {
        let seq = self.next_seq;
        let first =
            InCommand { oldest_seq: seq, observed_s: f64::NEG_INFINITY, awaited_since_s: None, reply: None };
        let command = self.command.get_or_insert(first);
        if clock_s - command.observed_s < self.period_s - ROUNDING_S {
            return None;
        }
        command.observed_s = clock_s;
        command.awaited_since_s.get_or_insert(clock_s);
        self.next_seq += 1;
        let (yaw_rad, yaw_rate_rad_s) =
            monitors.payloads.attitude.map(|attitude| (attitude.yaw_rad, attitude.rate_rad_s)).unzip();
        let of_tether = |value: Option<f64>| value.filter(|_| self.is_tethered);
        Some(Observation {
            seq,
            clock_s,
            t_s,
            position_m: estimate.position_m.into(),
            velocity_m_s: estimate.velocity_m_s.into(),
            yaw_rad,
            yaw_rate_rad_s,
            tension_n: of_tether(monitors.estimator.filtered_tension_n()),
            length_m: of_tether(Some(spool.length_m)),
            length_rate_m_s: of_tether(Some(spool.speed_m_s)),
            measured_position_m: monitors.pose.latest().map(|pose| pose.position_m().into()),
            measured_tension_n: of_tether(monitors.load.latest_n()),
            target_m: targets.position_m.map(Into::into),
            target_tension_n: targets.tension_n,
            target_yaw_rad: targets.yaw_rad,
            docked: monitors.payloads.is_docked(),
        })
    }
}
