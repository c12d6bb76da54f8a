//! The brake, which brings the floater to rest, and the prediction of its stopping path.

use crate::controller::estimation::{Estimate, Model};
use crate::controller::estimation::{Lag, LagStep};
use crate::signals::{GRAVITY_M_S2, Vec2};

/// The largest disturbance that a stop cancels, which is a level error of 0.35°. The limit is lower near the
/// tether's end, where a large disturbance is more likely a pull that the load cell missed. Cancelling that
/// would keep the tether taut.
const MAX_TRIM_M_S2: f64 = 0.06;
const MAX_TRIM_NEAR_END_M_S2: f64 = 0.02;
/// The extra travel, in periods, that allows for a slow loop's coarse estimate.
const WAIT_PERIODS: f64 = 0.25;
const MAX_PREDICTION_STEPS: usize = 150;
/// The factor that makes bounds of the closed-form estimates of a stop's length and speed. Over 300,000
/// random stops, they needed at most 1.18.
const BOUND_MARGIN: f64 = 1.35;
/// On a table with a longer lag, a saturated brake can swing far past that estimate.
const BOUNDED_LAG_S: f64 = 1.0;

/// State feedback on velocity and the table's lag. It lets a taut tether go slack.
pub struct Brake<'a> {
    pub model: &'a Model,
    /// The gains on velocity, acceleration and jerk.
    pub gains: [f64; 3],
}

/// One step of a predicted stop.
#[derive(Debug, Clone, Copy)]
pub struct PathPoint {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    /// The peak tension if the tether snaps taut during this step, or zero.
    pub snap_n: f64,
}

/// The most that a predicted stop can travel, and the most tension that it can meet.
pub struct StopBound {
    pub distance_m: f64,
    pub snap_n: f64,
}

impl Brake<'_> {
    pub fn command_m_s2(&self, estimate: &Estimate) -> Vec2 {
        self.law(estimate.velocity_m_s, &table_of(estimate), trim_m_s2(estimate))
    }

    fn law(&self, velocity_m_s: Vec2, table: &Lag, trim_m_s2: Vec2) -> Vec2 {
        let [on_velocity, on_acceleration, on_jerk] = self.gains;
        let braking_m_s2 =
            velocity_m_s * on_velocity + (table.value + trim_m_s2) * on_acceleration + table.rate * on_jerk;
        // Use no more tilt than the rate limit lets the legs remove by the time that the floater is at rest.
        let leftover_m_s = self.leftover_m_s(velocity_m_s, table, trim_m_s2);
        -capped(braking_m_s2, (GRAVITY_M_S2 * self.model.max_rate_rad_s * leftover_m_s).sqrt()) - trim_m_s2
    }

    /// The larger of the floater's speed now, and its speed once the table has come level.
    pub fn leftover_speed_m_s(&self, estimate: &Estimate) -> f64 {
        self.leftover_m_s(estimate.velocity_m_s, &table_of(estimate), trim_m_s2(estimate))
    }

    fn leftover_m_s(&self, velocity_m_s: Vec2, table: &Lag, trim_m_s2: Vec2) -> f64 {
        let lag_s = self.model.lag_s;
        let remaining_m_s = table.remaining_integral(lag_s) + trim_m_s2 * lag_s;
        velocity_m_s.norm_squared().max((velocity_m_s + remaining_m_s).norm_squared()).sqrt()
    }

    /// Limits that [`Self::stopping_path`] stays within, or `None` where none are known. They take a few
    /// operations, where the path takes thousands.
    pub fn stop_bound(
        &self,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        next_m_s2: Vec2,
    ) -> Option<StopBound> {
        let (model, tether, trim_m_s2) = (self.model, &estimate.tether, trim_m_s2(estimate));
        let braking_m_s2 = model.max_accel_m_s2 - trim_m_s2.norm();
        if model.lag_s > BOUNDED_LAG_S || braking_m_s2 <= 0.0 {
            return None;
        }
        // The speed once the present push has been taken off, if all of it acts the same way.
        let (slew_m_s3, step_s) = (GRAVITY_M_S2 * model.max_rate_rad_s, self.step_s());
        let legs_m_s2 = (commanded_m_s2 + trim_m_s2).norm() + (next_m_s2 - commanded_m_s2).norm();
        let table_m_s2 =
            (estimate.table_m_s2 + trim_m_s2).norm() + estimate.table_m_s3.norm() * model.lag_s / 4.0;
        let slewing_s = step_s + legs_m_s2 / slew_m_s3;
        let speed_m_s = estimate.velocity_m_s.norm() + table_m_s2 * model.lag_s + legs_m_s2 * slewing_s;
        // Each limit adds the time that it would take alone: the gains, the legs' rate and the tilt.
        let [on_velocity, on_acceleration, _] = self.gains;
        let stopping_s = (1.0 + on_acceleration) / on_velocity
            + (speed_m_s / slew_m_s3).sqrt()
            + speed_m_s / (2.0 * braking_m_s2);
        let distance_m = BOUND_MARGIN * speed_m_s * (slewing_s + stopping_s);
        if !model.tethered || !tether.taut && tether.distance_m + distance_m < tether.end_m() {
            return Some(StopBound { distance_m, snap_n: 0.0 });
        }

        // A push that sets in suddenly peaks at twice its size, and an impact at its speed × √(km).
        let push_m_s2 =
            (model.max_accel_m_s2 + trim_m_s2.norm()).max(legs_m_s2) + table_m_s2 + model.friction_m_s2;
        let impact_m_s = BOUND_MARGIN * speed_m_s + 2.0 * push_m_s2 * step_s;
        let ring_rad_s = model.ring_rad_s(tether.distance_m.min(tether.end_m()));
        let snap_n = model.mass_kg * (2.0 * push_m_s2 + impact_m_s * ring_rad_s) + tether.tension_n.abs();
        Some(StopBound { distance_m, snap_n })
    }

    fn step_s(&self) -> f64 {
        (self.model.lag_s / 25.0).clamp(0.025, 0.1).max(self.model.period_s)
    }

    /// Predicts the floater's path if the brake took over from `commanded_m_s2` now, with the table's lag and
    /// limits. It is simulated, because a formula in speed alone cannot tell a table that is already braking
    /// from one that still accelerates. The path begins with one period of `next_m_s2`, since the next chance
    /// to brake is a period away.
    pub fn stopping_path(
        &self,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        next_m_s2: Vec2,
    ) -> StoppingPath<'_> {
        let (step_s, tether) = (self.step_s(), &estimate.tether);
        // A long tether that is still slack tugs at the load cell as it whips about.
        let is_taut = tether.taut
            && (tether.distance_m > tether.end_m()
                || tether.tension_n > self.model.straight_n(tether.length_m));
        let held_m_s2 = if is_taut { tether.tension_n.max(0.0) / self.model.mass_kg } else { 0.0 };
        let ring_rad2_s2 = self.model.ring_rad_s(tether.length_m).powi(2);
        // On a stiff tether, the camera's noise would be mistaken for slack or for stretch.
        let stretch_m = (tether.distance_m - tether.end_m()).min(held_m_s2 / ring_rad2_s2).max(1e-9);
        let end_m = if is_taut { tether.distance_m - stretch_m } else { tether.end_m() };
        let wait_s = WAIT_PERIODS * self.model.period_s;
        StoppingPath {
            brake: self,
            step_s,
            lag_step: LagStep::new(self.model.lag_s, step_s),
            steps_left: MAX_PREDICTION_STEPS,
            end_m: self.model.tethered.then_some(end_m),
            trim_m_s2: trim_m_s2(estimate),
            legs_m_s2: commanded_m_s2,
            commanded_m_s2: next_m_s2.cap_magnitude(self.model.max_accel_m_s2),
            table: table_of(estimate),
            held_m_s2: is_taut.then_some(held_m_s2),
            stored_m_s2: [held_m_s2, (held_m_s2 - ring_rad2_s2 * stretch_m).max(0.0)],
            position_m: estimate.position_m + estimate.velocity_m_s * if tether.taut { 0.0 } else { wait_s },
            velocity_m_s: estimate.velocity_m_s,
            reel_in_m_s: None,
        }
    }
}

/// `vector`, shortened to `most` if it is longer. Unlike `cap_magnitude`, it usually takes no root, and nothing
/// waits for a division.
fn capped(vector: Vec2, most: f64) -> Vec2 {
    if vector.norm_squared() <= most * most { vector } else { shortened(vector, most) }
}

#[cold]
fn shortened(vector: Vec2, length: f64) -> Vec2 {
    vector * (length / vector.norm())
}

fn table_of(estimate: &Estimate) -> Lag {
    Lag { value: estimate.table_m_s2, rate: estimate.table_m_s3 }
}

fn trim_m_s2(estimate: &Estimate) -> Vec2 {
    estimate.disturbance_m_s2.cap_magnitude(if estimate.tether.near_end {
        MAX_TRIM_NEAR_END_M_S2
    } else {
        MAX_TRIM_M_S2
    })
}

/// A predicted stop, step by step.
pub struct StoppingPath<'a> {
    brake: &'a Brake<'a>,
    step_s: f64,
    lag_step: LagStep,
    steps_left: usize,
    /// The distance from the anchor at which the tether becomes taut.
    end_m: Option<f64>,
    trim_m_s2: Vec2,
    commanded_m_s2: Vec2,
    /// The legs' rate-limited position on their way to `commanded_m_s2`, as an acceleration.
    legs_m_s2: Vec2,
    table: Lag,
    /// The tether's present pull as an acceleration, or `None` while it is slack.
    held_m_s2: Option<f64>,
    /// A taut tether's pull at the start, and its pull at `end_m`. The elastic energy between the two adds to
    /// the next impact.
    stored_m_s2: [f64; 2],
    position_m: Vec2,
    velocity_m_s: Vec2,
    /// The spool's reel-in speed, or `None` unless the path rebounds from the tether's end.
    reel_in_m_s: Option<f64>,
}

impl StoppingPath<'_> {
    /// The worst-case path, on a perfectly elastic tether whose spool does not halt in time.
    pub fn rebounding(self, reel_in_m_s: f64) -> Self {
        Self { reel_in_m_s: Some(reel_in_m_s), ..self }
    }

    /// Applies the tether's constraint, which absorbs all outward speed. Returns the peak tension, from the
    /// energy absorbed.
    fn snap_n(&mut self, acceleration_m_s2: Vec2) -> f64 {
        let model = self.brake.model;
        let Some(end_m) =
            self.end_m.filter(|end_m| (self.position_m - model.anchor_m).norm_squared() > end_m * end_m)
        else {
            self.held_m_s2 = None;
            return 0.0;
        };
        let ((distance_m, along), ring_rad_s) = (model.chord(self.position_m), model.ring_rad_s(end_m));
        let stretching_m_s = self.velocity_m_s.dot(&along) + self.reel_in_m_s.unwrap_or(0.0);
        let outward_m_s = stretching_m_s.max(0.0);
        let steady_m_s2 = acceleration_m_s2.dot(&along);
        // The speed that the floater has gained within this step is no part of the impact.
        let (held_m_s2, impact_m2_s2) = match self.held_m_s2.replace(steady_m_s2.max(0.0)) {
            Some(held_m_s2) => (held_m_s2, (outward_m_s - held_m_s2 * self.step_s).max(0.0).powi(2)),
            None => {
                let [first_m_s2, end_m_s2] = std::mem::take(&mut self.stored_m_s2);
                let step_m = (outward_m_s - steady_m_s2 * self.step_s / 2.0).max(0.0) * self.step_s;
                let gained_m2_s2 = 2.0 * steady_m_s2 * (distance_m - end_m).min(step_m);
                let stored_m2_s2 = (first_m_s2.powi(2) - end_m_s2.powi(2)) / ring_rad_s.powi(2);
                (end_m_s2, (outward_m_s.powi(2) - gained_m2_s2 + stored_m2_s2).max(0.0))
            }
        };
        let released_m_s = (held_m_s2 - steady_m_s2.max(0.0)).max(0.0) / ring_rad_s;
        let rebound_m_s = |_| stretching_m_s + stretching_m_s.hypot(released_m_s);
        self.velocity_m_s -= along * self.reel_in_m_s.map_or(outward_m_s, rebound_m_s);
        model.mass_kg
            * (steady_m_s2 + ((steady_m_s2 - held_m_s2).powi(2) + impact_m2_s2 * ring_rad_s.powi(2)).sqrt())
    }
}

impl Iterator for StoppingPath<'_> {
    type Item = PathPoint;

    #[inline]
    fn next(&mut self) -> Option<PathPoint> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (model, per_step) = (self.brake.model, 1.0 / self.step_s);
        let before_m_s = self.table.remaining_integral(model.lag_s);
        let [mean_m_s2, legs_m_s2] = model.slew_m_s2(self.legs_m_s2, self.commanded_m_s2, self.step_s);
        self.legs_m_s2 = legs_m_s2;
        self.table.advance(mean_m_s2, &self.lag_step);
        let table_m_s2 = mean_m_s2 + (before_m_s - self.table.remaining_integral(model.lag_s)) * per_step;
        let push_m_s2 = table_m_s2 + self.trim_m_s2;
        let mut acceleration_m_s2 = push_m_s2;
        if model.friction_m_s2 > 0.0 {
            acceleration_m_s2 -= capped(self.velocity_m_s * per_step + push_m_s2, model.friction_m_s2);
        }
        self.position_m += (self.velocity_m_s + acceleration_m_s2 * (self.step_s / 2.0)) * self.step_s;
        self.velocity_m_s += acceleration_m_s2 * self.step_s;
        let snap_n = self.snap_n(acceleration_m_s2);

        let wanted_m_s2 = self.brake.law(self.velocity_m_s, &self.table, self.trim_m_s2);
        self.commanded_m_s2 = capped(wanted_m_s2, model.max_accel_m_s2);
        let at_rest =
            self.velocity_m_s.amax() < 0.002 && acceleration_m_s2.amax() * model.lag_s.max(0.2) < 0.002;
        if at_rest && wanted_m_s2.amax() < 0.05 {
            self.steps_left = 0;
        }
        Some(PathPoint { position_m: self.position_m, velocity_m_s: self.velocity_m_s, snap_n })
    }
}
