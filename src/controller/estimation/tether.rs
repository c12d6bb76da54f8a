//! The estimate of the tether's tension and length, from the load cell and the camera.

use std::f64::consts::TAU;

use super::Model;
use super::kalman::FilterState;
use crate::settings::Bench;
use crate::signals::{Stamped, Vec2};

/// The highest speed at which the tether's length is measured. Above it, the camera's delay spoils the
/// measurement.
const MEASURING_SPEED_M_S: f64 = 0.02;
/// How long the tether must be taut before its measured length is trusted. A briefer pull may come from a
/// slack tether.
const CERTAIN_AFTER_S: f64 = 0.5;
const PASSED_M: f64 = 0.002;
const SLACK_MEAN_S: f64 = 3.0;

/// The least tension that counts as taut. It is above both the noise and the weight of a slack tether.
pub fn contact_n(bench: &Bench) -> f64 {
    (4.0 * bench.load_cell.model.noise_n).max(0.006)
}

/// The tether's estimated geometry and tension.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TetherEstimate {
    /// The distance from the anchor to the floater.
    pub distance_m: f64,
    pub direction: Vec2,
    pub length_m: f64,
    /// The distance from the anchor at which the tether becomes taut, once that has been measured.
    pub found_end_m: Option<f64>,
    /// The floater is far enough out for the tether to be taut.
    pub near_end: bool,
    pub taut: bool,
    /// The low-pass filtered tension.
    pub tension_n: f64,
    pub tension_n_s: f64,
    /// The latest unfiltered reading, which shows ringing that is too fast for the filter.
    pub reading_n: f64,
}

impl TetherEstimate {
    /// The distance from the anchor at which the tether becomes taut: as measured, or else its nominal
    /// length.
    pub fn end_m(&self) -> f64 {
        self.found_end_m.unwrap_or(self.length_m)
    }
}

/// The load cell's low-pass filter, which also measures the tether's true length.
#[derive(Debug)]
pub struct TetherObserver {
    model: Model,
    corner_rad_s: f64,
    delay_s: f64,
    contact_n: f64,
    /// The mean time between readings. They arrive in batches, so a single gap says little.
    interval_s: f64,
    last_arrival_s: Option<f64>,
    last_pull_s: f64,
    filtered_n: Option<f64>,
    filtered_n_s: f64,
    reading_n: f64,
    /// The load cell's offset: what it reads while the tether is certainly slack.
    slack_n: f64,
    /// The measured length minus the nominal one.
    length_error_m: Option<f64>,
    felt_s: f64,
    noise_n: f64,
    /// The mean of the latest readings with a slack tether, and their number.
    slack_mean_n: f64,
    slack_count: f64,
    /// The part of that mean which the weight of the hanging tether cannot explain.
    zero_n: f64,
}

/// The acceleration that the tether gives the floater.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pull {
    /// The acceleration from a tension above the contact threshold, and otherwise zero.
    pub felt_m_s2: Vec2,
    /// The acceleration without that threshold. It is noisy, but unbiased.
    pub faint_m_s2: Vec2,
}

impl TetherObserver {
    pub fn new(bench: &Bench) -> Self {
        let cell = &bench.load_cell.model;
        Self {
            model: Model::of(bench),
            corner_rad_s: TAU * bench.control.tension_filter_hz,
            delay_s: cell.delay_s,
            contact_n: contact_n(bench),
            interval_s: 1.0 / cell.rate_hz,
            last_arrival_s: None,
            last_pull_s: f64::NEG_INFINITY,
            filtered_n: None,
            filtered_n_s: 0.0,
            reading_n: 0.0,
            slack_n: 0.0,
            length_error_m: None,
            felt_s: 0.0,
            noise_n: cell.noise_n,
            slack_mean_n: 0.0,
            slack_count: 0.0,
            zero_n: 0.0,
        }
    }

    /// Takes one reading. Returns the acceleration that the tether gave the floater, with the time at which
    /// it acted.
    pub fn observe(
        &mut self,
        sample: Stamped<f64>,
        state: Option<FilterState>,
        length_m: f64,
    ) -> Stamped<Pull> {
        if let Some(last_s) = self.last_arrival_s.replace(sample.at_s) {
            let gap_s = (sample.at_s - last_s).clamp(0.0, 8.0 * self.interval_s);
            self.interval_s = (self.interval_s + 0.02 * (gap_s - self.interval_s)).max(1e-4);
        }
        let before_n = self.filtered_n.unwrap_or(sample.value);
        let change_n = (1.0 - libm::exp(-self.corner_rad_s * self.interval_s)) * (sample.value - before_n);
        self.filtered_n = Some(before_n + change_n);
        (self.filtered_n_s, self.reading_n) = (change_n / self.interval_s, sample.value);

        self.last_pull_s = (sample.at_s - self.delay_s).max(self.last_pull_s + self.interval_s / 4.0);
        let pull = state.filter(|_| self.model.tethered).map(|state| Pull {
            felt_m_s2: self.pull_m_s2(sample.value, &state, length_m),
            faint_m_s2: self.faint_pull_m_s2(sample.value, state.position_m, length_m),
        });
        Stamped { at_s: self.last_pull_s, value: pull.unwrap_or_default() }
    }

    fn faint_pull_m_s2(&mut self, reading_n: f64, position_m: Vec2, length_m: f64) -> Vec2 {
        let (distance_m, direction) = self.model.chord(position_m);
        if self.is_near_end(distance_m, length_m) {
            return direction * ((self.zero_n - reading_n) / self.model.mass_kg);
        }
        self.slack_count = (self.slack_count + 1.0).min((SLACK_MEAN_S / self.interval_s).max(1.0));
        self.slack_mean_n += (reading_n - self.slack_mean_n) / self.slack_count;
        // A slack tether pulls no harder than it would if it hung clear of the table.
        let hanging_n = self.model.hanging_n(distance_m, length_m - distance_m);
        let scatter_n = 3.0 * self.noise_n / self.slack_count.sqrt();
        self.zero_n = self.slack_mean_n - self.slack_mean_n.max(-scatter_n).min(hanging_n + scatter_n);
        direction * (-self.slack_mean_n.max(0.0).min(hanging_n) / self.model.mass_kg)
    }

    fn pull_m_s2(&mut self, reading_n: f64, state: &FilterState, length_m: f64) -> Vec2 {
        let (distance_m, direction) = self.model.chord(state.position_m);
        let tension_n = reading_n - self.slack_n;
        if !self.is_near_end(distance_m, length_m) {
            // A slack tether cannot pull, whatever the cell says.
            self.slack_n += tension_n * (self.interval_s / 0.3).min(1.0);
            return Vec2::zeros();
        }
        let error_m = distance_m - tension_n / self.model.stiffness_n_m(length_m) - length_m;
        let (feels_now, has_felt) = (tension_n > self.contact_n, self.feels_tension());
        let is_straight = feels_now && has_felt && tension_n > self.model.straight_n(length_m);
        if is_straight && state.velocity_m_s.dot(&direction).abs() < MEASURING_SPEED_M_S {
            let known_m = self.length_error_m.unwrap_or(error_m);
            self.length_error_m = Some(known_m + 0.1 * (error_m - known_m));
            self.felt_s += self.interval_s;
        } else if self.felt_s < CERTAIN_AFTER_S
            && self.length_error_m.is_some_and(|known_m| error_m > known_m + PASSED_M)
        {
            (self.length_error_m, self.felt_s) = (None, 0.0);
        }
        if feels_now || has_felt {
            direction * (-tension_n.max(0.0) / self.model.mass_kg)
        } else {
            Vec2::zeros()
        }
    }

    fn is_near_end(&self, distance_m: f64, length_m: f64) -> bool {
        let end_m = length_m + self.length_error_m.unwrap_or(0.0).min(0.0);
        self.model.tethered && distance_m > end_m - self.model.tether_search_m
    }

    fn feels_tension(&self) -> bool {
        self.filtered_n.is_some_and(|tension_n| tension_n - self.slack_n > self.contact_n)
    }

    pub fn lose(&mut self) {
        self.filtered_n = None;
        (self.filtered_n_s, self.reading_n) = (0.0, 0.0);
        self.last_arrival_s = None;
        (self.slack_count, self.zero_n) = (0.0, 0.0);
    }

    pub fn forget(&mut self, position_m: Vec2, length_m: f64) {
        (self.length_error_m, self.felt_s) = (None, 0.0);
        let slack = !self.is_near_end(self.model.chord(position_m).0, length_m);
        self.slack_n = self.filtered_n.filter(|_| slack).unwrap_or(0.0);
    }

    pub fn filtered_n(&self) -> Option<f64> {
        self.filtered_n
    }

    pub fn estimate(&self, position_m: Vec2, length_m: f64) -> TetherEstimate {
        let (distance_m, direction) = self.model.chord(position_m);
        let near_end = self.is_near_end(distance_m, length_m);
        TetherEstimate {
            distance_m,
            direction,
            length_m,
            found_end_m: self.length_error_m.map(|error_m| length_m + error_m),
            near_end,
            taut: near_end && self.feels_tension(),
            tension_n: self.filtered_n.unwrap_or(0.0),
            tension_n_s: self.filtered_n_s,
            reading_n: self.reading_n,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step_response_n(arrival_s: impl Fn(u32) -> f64) -> f64 {
        let mut observer = TetherObserver::new(&Bench::reference());
        for index in 0..=408 {
            observer.observe(Stamped { at_s: arrival_s(index), value: f64::from(index > 400) }, None, 1.16);
            assert!(observer.filtered_n_s.is_finite());
        }
        observer.filtered_n.unwrap()
    }

    #[test]
    fn the_filter_has_its_corner_at_3_hz_even_when_lines_come_in_batches() {
        let exact_n = 1.0 - (-TAU * 3.0 * 0.1).exp();
        assert!((step_response_n(|index| f64::from(index) / 80.0) - exact_n).abs() < 1e-9);
        let batched = |index| (f64::from(index) / 80.0 / 0.016).ceil() * 0.016;
        assert!((step_response_n(batched) - exact_n).abs() < 0.005);
    }
}
