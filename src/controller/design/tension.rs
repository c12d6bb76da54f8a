//! The tension loop's model, and the design of its PID.
//!
//! The table's lag, the filter and the delay add about 120° of phase lag at the tether's resonance, so the
//! usual positive gains destabilise it. The search therefore allows gains of either sign, and maximises the
//! decay rate of the slowest pole over a range of benches around the nominal one.

use std::f64::consts::{PI, TAU};

use nalgebra::{Complex, Vector3};

use super::polynomial::Polynomial;
use super::simplex::minimise;
use super::{Margins, Pole};
use crate::controller::estimation::Model;
use crate::settings::Bench;
use crate::signals::Pid;

/// The model errors to design for, as factors on stiffness and mass: the softest, heaviest bench and the
/// stiffest, lightest one.
const BUILD_ERRORS: [(f64, f64); 2] = [(0.8, 1.1), (1.25, 0.9)];
const DELAY_ERROR_S: f64 = 0.01;
/// The fraction of the Nyquist frequency above which sampling makes the phase at the resonance unknown.
const ALIASED_SHARE: f64 = 0.7;
const LEAST_DAMPING_RATIO: f64 = 0.005;

/// The linear plant from the commanded acceleration along the tether to the filtered tension.
#[derive(Debug, Clone, Copy)]
pub struct TensionPlant {
    mass_kg: f64,
    stiffness_n_m: f64,
    /// The tether's damping divided by its stiffness. It is a material property, independent of length.
    relaxation_s: f64,
    lag_s: f64,
    filter_s: f64,
    delay_s: f64,
    command_delay_s: f64,
    nyquist_rad_s: f64,
    /// The largest controller gain at the resonance for which the bounce of a first contact does not saturate
    /// the tilt.
    max_ring_gain: f64,
}

impl TensionPlant {
    pub fn new(bench: &Bench, model: &Model, command_delay_s: f64, length_m: f64) -> Self {
        let cell = &bench.load_cell.model;
        let ring_rad_s = model.ring_rad_s(length_m);
        let bounce_n = model.fastest_creep_m_s() * model.mass_kg * ring_rad_s + 5.0 * cell.noise_n;
        let usable_m_s2 =
            model.max_accel_m_s2.min(crate::signals::GRAVITY_M_S2 * model.max_rate_rad_s / ring_rad_s);
        let plant = Self {
            mass_kg: model.mass_kg,
            stiffness_n_m: model.stiffness_n_m(length_m),
            relaxation_s: model.relaxation_s,
            lag_s: model.lag_s,
            filter_s: 1.0 / (TAU * bench.control.tension_filter_hz),
            // Holding a sample adds a delay of half its interval, of which the discrete filter wins some
            // back.
            delay_s: cell.delay_s + 0.4 / cell.rate_hz + model.period_s / 2.0 + command_delay_s,
            command_delay_s,
            nyquist_rad_s: PI / model.period_s,
            max_ring_gain: 0.7 * usable_m_s2 / bounce_n,
        };
        if ring_rad_s < ALIASED_SHARE * plant.nyquist_rad_s {
            return plant;
        }
        // Whatever its phase, a gain this small cancels at most half of the tether's own damping.
        let damping_ratio = (model.relaxation_s * ring_rad_s / 2.0).max(LEAST_DAMPING_RATIO);
        let harmless_gain =
            damping_ratio / (model.mass_kg * plant.path(Complex::new(0.0, ring_rad_s)).norm());
        Self { max_ring_gain: plant.max_ring_gain.min(harmless_gain), ..plant }
    }

    fn ring_rad_s(&self) -> f64 {
        (self.stiffness_n_m / self.mass_kg).sqrt()
    }

    /// The frequency response of the delay, the table's lag and the filter, without the resonance.
    fn path(&self, s: Complex<f64>) -> Complex<f64> {
        (-s * self.delay_s).exp() / ((s * (self.lag_s / 2.0) + 1.0).powi(2) * (s * self.filter_s + 1.0))
    }

    /// The transfer function's numerator and denominator.
    fn transfer(&self) -> (Polynomial, Polynomial) {
        let ring = Polynomial::new(&[1.0, self.relaxation_s, self.mass_kg / self.stiffness_n_m]);
        let lag = Polynomial::new(&[1.0, self.lag_s, self.lag_s.powi(2) / 4.0]);
        let numerator = Polynomial::new(&[self.mass_kg, self.mass_kg * self.relaxation_s])
            * &Polynomial::pade(-self.delay_s);
        (numerator, ring * &lag * &Polynomial::new(&[1.0, self.filter_s]) * &Polynomial::pade(self.delay_s))
    }

    pub fn poles(&self, pid: Pid) -> Vec<Pole> {
        characteristic(&self.transfer(), pid).roots()
    }

    pub fn margins(&self, pid: Pid) -> Margins {
        let open_loop = |s: Complex<f64>| {
            let spring = s * self.relaxation_s + 1.0;
            response(pid, s) * self.path(s) * spring * self.mass_kg
                / (spring + (s / self.ring_rad_s()).powi(2))
        };
        Margins::of(open_loop, self.nyquist_rad_s.max(2.0 * self.ring_rad_s()))
    }

    /// Designs the PID for this length. `neighbour` is the design for a nearby length, and starting from it
    /// keeps the gain schedule smooth.
    pub fn design(&self, neighbour: Option<Pid>) -> Pid {
        let benches = self.possible_benches().map(|plant| plant.transfer());
        let ring = Complex::new(0.0, self.ring_rad_s());
        let cost = |gains: &Vector3<f64>| {
            let pid = Pid { kp: gains.x, ki: gains.y, kd: gains.z };
            let excess = (response(pid, ring).norm() / self.max_ring_gain - 1.0).max(0.0);
            let slowest = benches
                .iter()
                .fold(self.ring_rad_s(), |so_far, bench| decay_per_s(&characteristic(bench, pid), so_far));
            10.0 * excess - slowest
        };
        let guess = self.first_guess();
        let size =
            Vector3::new(1.0, 0.0, 1.0 / ring.im) * response(guess, ring).norm() + Vector3::y() * guess.ki;
        let start = neighbour.unwrap_or(guess);
        let mut best = Vector3::new(start.kp, start.ki, start.kd);
        // The simplex collapses where the cost is not smooth, so the search is restarted with a fresh one.
        for share in [0.5, -0.2, 0.05].into_iter().skip(usize::from(neighbour.is_some())) {
            best = minimise(cost, best, size * share, 60).0;
        }
        Pid { kp: best.x, ki: best.y, kd: best.z }
    }

    fn possible_benches(&self) -> [Self; 4] {
        let delay_error_s = DELAY_ERROR_S.min(self.delay_s / 2.0) + 0.25 * self.command_delay_s;
        std::array::from_fn(|index| {
            let (stiffer, heavier) = BUILD_ERRORS[index / 2];
            Self {
                stiffness_n_m: self.stiffness_n_m * stiffer,
                mass_kg: self.mass_kg * heavier,
                delay_s: self.delay_s + if index % 2 == 0 { -delay_error_s } else { delay_error_s },
                ..*self
            }
        })
    }

    /// The search's starting point: a small integral gain, and the phase that gives pure damping at the
    /// resonance.
    fn first_guess(&self) -> Pid {
        let ring = Complex::new(0.0, self.ring_rad_s());
        let ki = 0.1 / (self.mass_kg * (self.lag_s + self.filter_s + self.delay_s + 1.0 / ring.im));
        let damping = Complex::new(0.0, 0.1 / self.mass_kg) / self.path(ring);
        let gentle = damping
            * (self.max_ring_gain / damping.norm()).min(0.5 / (self.mass_kg * damping.re.abs())).min(1.0);
        Pid { kp: gentle.re, ki, kd: (gentle.im + ki / ring.im) / ring.im }
    }
}

fn response(pid: Pid, s: Complex<f64>) -> Complex<f64> {
    s * pid.kd + pid.kp + pid.ki / s
}

fn characteristic((numerator, denominator): &(Polynomial, Polynomial), pid: Pid) -> Polynomial {
    if pid.ki == 0.0 {
        return Polynomial::new(&[pid.kp, pid.kd]) * numerator + denominator;
    }
    Polynomial::new(&[pid.ki, pid.kp, pid.kd]) * numerator + &(Polynomial::new(&[0.0, 1.0]) * denominator)
}

/// The decay rate of the slowest root, or `at_most` if that is less.
fn decay_per_s(characteristic: &Polynomial, at_most: f64) -> f64 {
    if characteristic.decays_faster_than(at_most) {
        return at_most;
    }
    let (mut low, mut high) = (at_most.min(0.0) - 20.0, at_most);
    for _ in 0..18 {
        let middle = (low + high) / 2.0;
        *if characteristic.decays_faster_than(middle) { &mut low } else { &mut high } = middle;
    }
    low
}
