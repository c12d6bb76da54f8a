//! The sensor model: rate, delay, noise, bias, drift, quantisation and drop-outs.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::injections::Injections;
use crate::signals::{Device, InjectionKind, Stamped};

/// The longest injected delay that the queue of samples has room for. Samples that do not fit are lost.
const LONGEST_EXTRA_DELAY_S: f64 = 5.0;

/// The errors of one measured quantity, in its own unit.
#[derive(Debug, Clone, Copy, Default)]
pub struct SensorErrors {
    pub noise: f64,
    pub bias: f64,
    pub drift_per_s: f64,
    /// A random walk of the bias, as its standard deviation after one second.
    pub wander: f64,
    pub resolution: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct SensorModel<const N: usize> {
    pub period_s: f64,
    pub delay_s: f64,
    /// The standard deviation of the delay.
    pub jitter_s: f64,
    pub dropout: f64,
    pub errors: [SensorErrors; N],
}

impl<const N: usize> SensorModel<N> {
    pub fn ideal(period_s: f64) -> Self {
        Self { period_s, delay_s: 0.0, jitter_s: 0.0, dropout: 0.0, errors: [SensorErrors::default(); N] }
    }
}

/// The random number streams. Each effect has its own, so that enabling one does not change the others.
#[derive(Debug)]
struct Streams {
    noise: ChaCha8Rng,
    wander: ChaCha8Rng,
    dropout: ChaCha8Rng,
    injected: ChaCha8Rng,
    jitter: ChaCha8Rng,
}

/// A sensor of `N` quantities. Injected spikes and offsets apply to the first, and injected noise to the
/// first two.
#[derive(Debug)]
pub struct Sensor<const N: usize> {
    device: Device,
    model: SensorModel<N>,
    streams: Streams,
    /// The index of the next sample, which is taken that many periods after the time origin.
    next: f64,
    wandered: [f64; N],
    last: Option<[f64; N]>,
    in_flight: VecDeque<Stamped<[f64; N]>>,
}

impl<const N: usize> Sensor<N> {
    pub fn new(device: Device, model: SensorModel<N>, seed: u64) -> Self {
        Self::of_target(device, model, seed, 0)
    }

    /// Creates the sensor for one of several targets that a device sees. Each has its own errors, but all
    /// share the same jitter and drop-outs.
    pub fn of_target(device: Device, model: SensorModel<N>, seed: u64, target: u64) -> Self {
        let stream = |effect: u64, target: u64| {
            let mut stream = ChaCha8Rng::seed_from_u64(seed);
            stream.set_stream(target << 16 | (device as u64) << 8 | effect);
            stream
        };
        let room = (model.delay_s + LONGEST_EXTRA_DELAY_S) / model.period_s;
        Self {
            device,
            model,
            streams: Streams {
                noise: stream(0, target),
                wander: stream(1, target),
                dropout: stream(2, 0),
                injected: stream(3, target),
                jitter: stream(4, 0),
            },
            // Start before the origin, so that a sample has just arrived at time 0.
            next: -(model.delay_s / model.period_s).ceil(),
            wandered: [0.0; N],
            last: None,
            in_flight: VecDeque::with_capacity(room as usize + 2),
        }
    }

    /// Takes the samples that are due by `now_s`, asking `truth` for the values at their times.
    pub fn sample_until(&mut self, now_s: f64, truth: impl Fn(f64) -> [f64; N], injections: &mut Injections) {
        while self.next * self.model.period_s <= now_s {
            let taken_s = self.next * self.model.period_s;
            self.next += 1.0;
            self.sample(taken_s, truth(taken_s), injections);
        }
    }

    pub fn sample(&mut self, taken_s: f64, truth: [f64; N], injections: &mut Injections) {
        let mut value = self.measure(taken_s, truth);
        let injected = |kind| injections.amount(kind, self.device).unwrap_or(0.0);
        for part in value.iter_mut().take(2) {
            *part += gaussian(&mut self.streams.injected, injected(InjectionKind::Noise));
        }
        value[0] += injected(InjectionKind::Offset);
        let delay_s = (self.model.delay_s + gaussian(&mut self.streams.jitter, self.model.jitter_s)).max(0.0);
        let at_s = taken_s + delay_s + injected(InjectionKind::Delay).max(0.0);
        if injections.has(InjectionKind::Freeze, self.device) {
            value = self.last.unwrap_or(value);
        }
        self.last = Some(value);
        let dropped = self.model.dropout > 0.0 && self.streams.dropout.random::<f64>() < self.model.dropout;
        if !dropped && self.in_flight.len() < self.in_flight.capacity() {
            value[0] += injections.take(InjectionKind::Spike, self.device).unwrap_or(0.0);
            // Samples arrive in order, as on a wire.
            let at_s = self.in_flight.back().map_or(at_s, |ahead| at_s.max(ahead.at_s));
            self.in_flight.push_back(Stamped { at_s, value });
        }
    }

    /// The oldest sample that has arrived by `now_s`.
    pub fn arrival(&mut self, now_s: f64) -> Option<Stamped<[f64; N]>> {
        self.in_flight.pop_front_if(|sample| sample.at_s <= now_s)
    }

    fn measure(&mut self, taken_s: f64, mut value: [f64; N]) -> [f64; N] {
        for ((part, errors), wandered) in value.iter_mut().zip(&self.model.errors).zip(&mut self.wandered) {
            *wandered += gaussian(&mut self.streams.wander, errors.wander * self.model.period_s.sqrt());
            // Drawn even if unused, so that each quantity's noise is independent of the others' settings.
            let noise = errors.noise * self.streams.noise.sample::<f64, _>(StandardNormal);
            let bias = errors.bias + errors.drift_per_s * taken_s + *wandered;
            *part = quantise(*part + bias + noise, errors.resolution);
        }
        value
    }
}

fn gaussian(stream: &mut ChaCha8Rng, deviation: f64) -> f64 {
    if deviation == 0.0 { 0.0 } else { deviation * stream.sample::<f64, _>(StandardNormal) }
}

/// Rounds to the nearest multiple of `resolution`, unless that is negligibly small.
pub fn quantise(value: f64, resolution: f64) -> f64 {
    if resolution > 1e-15 { (value / resolution).round() * resolution } else { value }
}
