//! The difference B − A of one compared quantity, sample by sample.

use super::pair::{MatchedSample, SignalPair};
use super::tolerances::{POSITION, Tolerance};
use crate::signals::{Signal, SignalName};

/// B − A at one time, and the value of A that a relative tolerance is taken from.
#[derive(Debug, Clone, Copy)]
pub struct Residual {
    pub t_s: f64,
    pub value: f64,
    pub reference: f64,
}

impl Residual {
    /// How far the residual exceeds the tolerance. It is negative within the tolerance.
    pub fn excess(&self, tolerance: Tolerance) -> f64 {
        self.value.abs() - tolerance.at(self.reference)
    }

    fn of(sample: MatchedSample) -> Self {
        Self { t_s: sample.t_s, value: sample.residual, reference: sample.a }
    }
}

/// What is compared: a signal, or the distance between the two floaters.
#[derive(Clone, Copy)]
pub enum Quantity<'a> {
    Signal(&'a SignalPair),
    Position([&'a SignalPair; 2]),
}

/// How a quantity compares with its tolerance.
#[derive(Debug, Clone, Copy)]
pub struct Exceedance {
    /// The fraction of the samples outside the tolerance.
    pub outside: f64,
    /// The sample that exceeds the tolerance most, or else comes nearest to it.
    pub worst: Residual,
}

impl<'a> Quantity<'a> {
    /// All the quantities to compare, starting with the position if the pairs have both its axes.
    pub fn all(pairs: &'a [SignalPair]) -> Vec<Self> {
        let [x, y] = [Signal::X, Signal::Y].map(|signal| pairs.iter().find(|pair| pair.signal == signal));
        x.zip(y)
            .map(|(x, y)| Self::Position([x, y]))
            .into_iter()
            .chain(pairs.iter().map(Self::Signal))
            .collect()
    }

    pub fn name(self) -> SignalName {
        match self {
            Self::Signal(pair) => pair.signal.into(),
            Self::Position(_) => SignalName::literal(POSITION),
        }
    }

    /// The quantity's signals. The first one sets the sample times.
    pub fn pairs(&self) -> &[&'a SignalPair] {
        match self {
            Self::Signal(pair) => std::slice::from_ref(pair),
            Self::Position(axes) => axes,
        }
    }

    /// The residuals. They are computed again for each use, because those of a long run would fill the
    /// memory.
    pub fn residuals(self, offset_s: f64) -> Box<dyn Iterator<Item = Residual> + 'a> {
        match self {
            Self::Signal(pair) => Box::new(pair.matched(offset_s).map(Residual::of)),
            Self::Position([x, y]) => {
                let (mut a_y, mut b_y) = (y.a.cursor(), y.b.cursor());
                Box::new(x.matched(offset_s).filter_map(move |x| {
                    let (a_y, b_y) = (a_y(x.t_s)?, b_y(x.t_s + offset_s)?);
                    Some(Residual {
                        t_s: x.t_s,
                        value: x.residual.hypot(b_y - a_y),
                        reference: x.a.hypot(a_y),
                    })
                }))
            }
        }
    }

    fn residuals_between(self, offset_s: f64) -> Box<dyn Iterator<Item = Residual> + 'a> {
        match self {
            Self::Signal(pair) => Box::new(pair.between(offset_s).map(Residual::of)),
            Self::Position([x, y]) => {
                let mut ys = y.between(offset_s).peekable();
                Box::new(x.between(offset_s).filter_map(move |x| {
                    while ys.next_if(|y| y.t_s < x.t_s).is_some() {}
                    let y = ys.next_if(|y| y.t_s == x.t_s)?;
                    Some(Residual {
                        t_s: x.t_s,
                        value: x.residual.hypot(y.residual),
                        reference: x.a.hypot(y.a),
                    })
                }))
            }
        }
    }

    /// Checks the tolerance at both runs' sample times, and takes the worse result. Returns `None` if the
    /// runs share no sample.
    pub fn exceedance(self, offset_s: f64, tolerance: Tolerance) -> Option<Exceedance> {
        let matched = exceedance(self.residuals(offset_s), tolerance)?;
        let between =
            exceedance(self.residuals_between(offset_s), tolerance).filter(|between| between.outside > 0.0);
        Some(between.map_or(matched, |between| {
            Exceedance {
                outside: between.outside.max(matched.outside),
                worst: if between.worst.excess(tolerance) > matched.worst.excess(tolerance) {
                    between
                } else {
                    matched
                }
                .worst,
            }
        }))
    }
}

fn exceedance(mut residuals: impl Iterator<Item = Residual>, tolerance: Tolerance) -> Option<Exceedance> {
    let mut worst = residuals.next()?;
    let (mut count, mut outside) = (0.0, 0.0);
    for residual in std::iter::once(worst).chain(residuals) {
        count += 1.0;
        // Rounding error in a difference of two decimals must not decide a verdict.
        outside += f64::from(residual.excess(tolerance) > 1e-12);
        if residual.excess(tolerance) > worst.excess(tolerance) {
            worst = residual;
        }
    }
    Some(Exceedance { outside: outside / count, worst })
}
