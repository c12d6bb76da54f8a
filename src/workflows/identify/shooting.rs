//! Multiple shooting: every window has its own initial state, and all share the parameters.
//!
//! The states are eliminated by variable projection. They are fitted again for each trial of the parameters,
//! so the work grows only linearly with the data.

use std::cell::RefCell;

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};
use rayon::prelude::*;

use super::coordinates::Coordinates;
use crate::plants::twin::reduced::{Launch, Linearised, Noise, Window};

/// The result of one round of fitting.
pub struct ShootingResult {
    pub offsets: Vec<f64>,
    /// Each window's weighted linearisation at those offsets.
    pub shots: Vec<Linearised>,
    /// The RMS residual that remains in each sensor.
    pub noise: Noise,
}

pub fn fit(windows: &[Window], coordinates: &Coordinates, from: Vec<f64>, noise: Noise) -> ShootingResult {
    let physics = coordinates.physics_at(&from);
    let launches = windows.par_iter().map(|window| window.find_launch(&physics, noise)).collect();
    let problem = ShootingProblem { windows, coordinates, noise };
    let search =
        ParameterSearch { problem, offsets: from.clone(), from, launches, linearised: RefCell::default() };
    let solver = LevenbergMarquardt::new().with_ftol(1e-4).with_patience(2).with_scale_diag(false);
    let (ParameterSearch { offsets, launches, .. }, _) = solver.with_stepbound(0.5).minimize(search);
    let shots = problem.linearise(&offsets, &launches);
    ShootingResult { offsets, noise: problem.noise_left(&shots), shots }
}

/// The windows, and everything that stays constant while they are fitted.
#[derive(Clone, Copy)]
struct ShootingProblem<'a> {
    windows: &'a [Window<'a>],
    coordinates: &'a Coordinates,
    noise: Noise,
}

impl ShootingProblem<'_> {
    fn linearise(&self, offsets: &[f64], launches: &[Launch]) -> Vec<Linearised> {
        const NUDGE: f64 = 1e-6;
        let nudged = |index: usize| {
            let mut nudged = offsets.to_vec();
            nudged[index] += NUDGE;
            self.coordinates.physics_at(&nudged)
        };
        let (physics, nudged) =
            (self.coordinates.physics_at(offsets), Vec::from_iter((0..offsets.len()).map(nudged)));
        let shot = |(window, launch): (&Window, &Launch)| {
            let mut shot = window.linearised(&physics, &nudged, NUDGE, self.noise, *launch);
            let weight = window.weight(self.noise);
            shot.residuals *= weight;
            shot.jacobian *= weight;
            shot
        };
        self.windows.par_iter().zip(launches).map(shot).collect()
    }

    fn noise_left(&self, shots: &[Linearised]) -> Noise {
        // For each sensor, the weighted sum of squares and the sum of the weights.
        let mut sums = [[0.0; 2]; 2];
        for (window, shot) in self.windows.iter().zip(shots) {
            let (of_camera, of_cell) = shot.residuals.as_slice().split_at(window.pose_residuals());
            for ([squares, weights], values) in sums.iter_mut().zip([of_camera, of_cell]) {
                *squares += values.iter().map(|value| value * value).sum::<f64>();
                *weights += values.len() as f64 * window.weight(self.noise).powi(2);
            }
        }
        let [of_camera, of_cell] = sums.map(|[squares, weights]| (squares / weights).sqrt());
        Noise {
            position_m: (self.noise.position_m * of_camera).max(Noise::LEAST.position_m),
            tension_n: (self.noise.tension_n * of_cell).max(Noise::LEAST.tension_n),
        }
    }
}

/// The problem as the Levenberg-Marquardt solver sees it. The offsets themselves are appended to the
/// residuals, as a weak prior toward the bench file.
struct ParameterSearch<'a> {
    problem: ShootingProblem<'a>,
    from: Vec<f64>,
    offsets: Vec<f64>,
    launches: Vec<Launch>,
    /// The linearisation at the last accepted offsets, which gives starting guesses for the next trial's
    /// launches.
    linearised: RefCell<(Vec<f64>, Vec<Linearised>)>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for ParameterSearch<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, moves: &DVector<f64>) {
        self.offsets = self.from.iter().zip(moves).map(|(from, by)| from + by).collect();
        let ShootingProblem { windows, coordinates, noise } = self.problem;
        let physics = coordinates.physics_at(&self.offsets);
        let (accepted, shots) = self.linearised.get_mut();
        let step = DVector::from_fn(accepted.len(), |index, _| self.offsets[index] - accepted[index]);
        self.launches.par_iter_mut().zip(windows).zip(&*shots).for_each(|((launch, window), shot)| {
            let shift = &shot.launch_slopes * &step;
            let near = std::array::from_fn(|index| shot.launch[index] + 1e-3 * shift[index]);
            *launch = window.refine_launch(&physics, noise, near);
        });
    }

    fn params(&self) -> DVector<f64> {
        DVector::from_fn(self.from.len(), |index, _| self.offsets[index] - self.from[index])
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        let ShootingProblem { windows, coordinates, noise } = self.problem;
        let physics = coordinates.physics_at(&self.offsets);
        let each = windows.par_iter().zip(&self.launches);
        let weighted = |(window, launch): (&Window, &Launch)| {
            let weight = window.weight(noise);
            window.residuals(&physics, noise, *launch).into_iter().map(move |residual| residual * weight)
        };
        let mut all: Vec<_> = each.flat_map_iter(weighted).collect();
        // Treat a trial that diverges as merely a bad one. The solver would abort on a residual that is not
        // finite.
        all.iter_mut().filter(|residual| !residual.is_finite()).for_each(|residual| *residual = 1e6);
        all.extend(&self.offsets);
        Some(all.into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let shots = self.problem.linearise(&self.offsets, &self.launches);
        let (mut all, count) = (Vec::new(), self.offsets.len());
        for column in 0..count {
            shots.iter().for_each(|shot| all.extend(shot.jacobian.column(column).iter().copied()));
            all.extend((0..count).map(|row| f64::from(u8::from(row == column))));
        }
        self.linearised.replace((self.offsets.clone(), shots));
        all.iter().sum::<f64>().is_finite().then(|| DMatrix::from_vec(all.len() / count, count, all))
    }
}
