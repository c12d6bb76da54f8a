//! The despin, which is the thrusters' part in a safe stop: no force, and only the torque that stops the
//! spin.

use super::context::TickContext;
use crate::controller::laws::rate_torque_n_m;
use crate::controller::safety::limited_thrust;
use crate::signals::{Event, Events, Thrust};

const MAX_DESPIN_S: f64 = 10.0;
/// The yaw rate that counts as rest: half of the 2°/s that a stop promises, to allow for estimation error.
const AT_REST_DEG_S: f64 = 1.0;
const AT_REST_FOR_S: f64 = 0.5;

/// A despin in progress.
#[derive(Debug, Clone, Copy)]
pub struct Despin {
    since_s: f64,
    last_spinning_s: f64,
}

impl Despin {
    pub fn new(clock_s: f64) -> Self {
        Self { since_s: clock_s, last_spinning_s: clock_s }
    }

    /// This cycle's thrust. It is `None` once the despin is over, or if the thrusters cannot or need not
    /// despin.
    pub fn thrust(&mut self, context: &TickContext, events: &mut Events) -> Option<Thrust> {
        let (model, attitude) =
            context.thrusters.filter(|(model, _)| model.max_torque_n_m > 0.0 && !context.is_docked)?;
        let rate_deg_s =
            attitude.ahead_of_lag(model.lag_s).1.abs().max(attitude.rate_rad_s.abs()).to_degrees();
        if rate_deg_s > AT_REST_DEG_S {
            self.last_spinning_s = context.clock_s;
        }
        let in_time = context.clock_s - self.since_s < MAX_DESPIN_S;
        if !in_time && rate_deg_s > 2.0 * AT_REST_DEG_S {
            let _ = events.try_push(Event::DespinTimedOut { rate_deg_s });
        }
        let wanted = Thrust { torque_n_m: rate_torque_n_m(0.0, &attitude, model), ..Thrust::OFF };
        limited_thrust(wanted, model, &attitude)
            .filter(|_| in_time && context.clock_s - self.last_spinning_s < AT_REST_FOR_S)
    }
}
