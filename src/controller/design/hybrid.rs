//! The hybrid-simulation loop from the load cell through a virtual mass to the spool, and the lead that keeps
//! its delay from destabilising it.

use super::poles::Pole;
use super::polynomial::Polynomial;
use crate::controller::estimation::Model;
use crate::settings::Bench;

/// The delay's relative uncertainty. Half a period is used instead if that is more.
const DELAY_UNCERTAINTY_SHARE: f64 = 0.2;
/// The largest lead that is tried, as a multiple of the delay. The search starts at the delay, and steps by a
/// twentieth of it.
const MAX_LEAD_DELAYS: u32 = 3;

/// A loop with delayed feedback, as its characteristic equation `own(p) + fed_back(p) e^(−pτ) = 0`.
struct DelayedLoop {
    own: Polynomial,
    fed_back: Polynomial,
    delay_s: f64,
}

impl DelayedLoop {
    /// The mode that grows fastest, or decays slowest.
    fn worst_mode(self) -> Pole {
        // Approximating the delay as two halves keeps the phase accurate up to 360°.
        let pade = |delay_s: f64| Polynomial::pade(delay_s / 2.0) * &Polynomial::pade(delay_s / 2.0);
        let roots = (self.own * &pade(self.delay_s) + &(self.fed_back * &pade(-self.delay_s))).roots();
        roots.first().copied().unwrap_or(Pole { growth_per_s: f64::NAN, frequency_rad_s: f64::NAN })
    }
}

/// The floater and a virtual mass on a taut tether.
#[derive(Debug, Clone, Copy)]
pub struct HybridLoop {
    model: Model,
    /// The delay from a change of tension to the spool's response.
    pub delay_s: f64,
    /// The tether's shortest and longest length during the move.
    lengths_m: [f64; 2],
}

impl HybridLoop {
    pub fn new(bench: &Bench, command_delay_s: f64, lengths_m: [f64; 2]) -> Self {
        let cell = &bench.load_cell.model;
        // A reading is half its interval old when it is used, and the drive needs part of a period to change
        // speed.
        let delay_s = cell.delay_s + 0.5 / cell.rate_hz + command_delay_s + bench.period_s() / 4.0;
        Self { model: Model::of(bench), delay_s, lengths_m }
    }

    /// The smallest lead with which the tether's ringing decays. If there is none, the error is the worst
    /// mode with a lead equal to the delay.
    pub fn lead_s(&self, mass_kg: f64) -> Result<f64, Pole> {
        (20..=20 * MAX_LEAD_DELAYS)
            .map(|twentieths| self.delay_s * f64::from(twentieths) / 20.0)
            .find(|lead_s| self.worst_mode(mass_kg, *lead_s).decays())
            .ok_or_else(|| self.worst_mode(mass_kg, self.delay_s))
    }

    /// The least stable mode over the range of lengths and the delay's uncertainty.
    fn worst_mode(&self, mass_kg: f64, lead_s: f64) -> Pole {
        let uncertainty_s = (DELAY_UNCERTAINTY_SHARE * self.delay_s).max(self.model.period_s / 2.0);
        let [short_m, long_m] = self.lengths_m;
        let modes = [short_m, (short_m + long_m) / 2.0, long_m].into_iter().flat_map(|length_m| {
            [(self.delay_s - uncertainty_s).max(self.delay_s / 2.0), self.delay_s + uncertainty_s]
                .map(|delay_s| self.mode(length_m, mass_kg, delay_s, lead_s))
        });
        let is_worse =
            |mode: &Pole, worst: &Pole| mode.growth_per_s.is_nan() || mode.growth_per_s > worst.growth_per_s;
        modes.fold(Pole { growth_per_s: f64::NEG_INFINITY, frequency_rad_s: 0.0 }, |worst, mode| {
            if is_worse(&mode, &worst) { mode } else { worst }
        })
    }

    /// The least stable root of p² + T(p)/m + T(p)(1 + p·lead) e^(−pτ)/M = 0, where T(p) is the tension per
    /// metre of stretch, m is the floater's mass and M is the virtual mass.
    fn mode(&self, length_m: f64, mass_kg: f64, delay_s: f64, lead_s: f64) -> Pole {
        let stiffness_n_m = self.model.stiffness_n_m(length_m);
        let pull = |mass_kg: f64| {
            Polynomial::new(&[stiffness_n_m / mass_kg, stiffness_n_m * self.model.relaxation_s / mass_kg])
        };
        let own = pull(self.model.mass_kg) + &Polynomial::new(&[0.0, 0.0, 1.0]);
        DelayedLoop { own, fed_back: pull(mass_kg) * &Polynomial::new(&[1.0, lead_s]), delay_s }.worst_mode()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    /// The worst mode of 1 kg against a wall of 2000 N/m whose force is delayed.
    fn contact(delay_s: f64, damper_n_s_m: f64, delayed_damper_n_s_m: f64) -> Pole {
        let (own, fed_back) =
            (Polynomial::new(&[0.0, damper_n_s_m, 1.0]), Polynomial::new(&[2000.0, delayed_damper_n_s_m]));
        DelayedLoop { own, fed_back, delay_s }.worst_mode()
    }

    #[test]
    fn delay_makes_a_contact_gain_speed_and_a_damper_or_a_lead_cures_it() {
        for (mode, expected) in [
            (contact(0.002, 0.0, 0.0), 1.150),
            (contact(0.005, 0.0, 0.0), 1.414),
            (contact(0.005, 10.0, 0.0), 0.996),
            (contact(0.005, 0.0, 10.0), 1.006),
        ] {
            let restitution = (PI * mode.growth_per_s / mode.frequency_rad_s).exp();
            assert!((restitution / expected - 1.0).abs() < 0.01, "{restitution} for {expected}");
        }
    }

    /// The critical delay is atan(ωc/k)/ω, where m²ω⁴ = k² + c²ω².
    #[test]
    fn a_delayed_damper_stops_helping_at_the_critical_delay() {
        assert!(contact(0.004_917 * 0.99, 0.0, 10.0).decays());
        assert!(!contact(0.004_917 * 1.01, 0.0, 10.0).decays());
    }

    #[test]
    fn an_undamped_tether_is_pumped_without_a_lead_and_not_with_the_designed_one() {
        let mut bench = Bench::reference();
        bench.tether.damping_ratio = 0.0;
        let hybrid = HybridLoop::new(&bench, 0.0, [1.16; 2]);
        assert!((hybrid.mode(1.16, 10.0, 0.03, 0.0).growth_per_s / 0.1226 - 1.0).abs() < 0.01);
        assert!(hybrid.mode(1.16, 10.0, 0.03, hybrid.lead_s(10.0).unwrap()).decays());
        assert!(hybrid.lead_s(0.02).is_err());
    }
}
