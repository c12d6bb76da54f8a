//! Multiple shooting: every window starts from a state of its own, and all share the parameters.
//!
//! The states are eliminated by variable projection. For each trial of the parameters they are
//! fitted anew, so the work grows only linearly with the data.

use std::cell::RefCell;

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};
use rayon::prelude::*;
use strum::EnumCount;

use super::parameter::{Offsets, Parameter, physics_at};
use crate::plants::twin::reduced::{Launch, Noise, Physics, Window};

const COUNT: usize = Parameter::COUNT;

/// One window, linearised.
pub struct LinearisedWindow {
    pub residuals: DVector<f64>,
    /// The residuals' derivatives by the offsets, with the window's initial state refitted.
    pub jacobian: DMatrix<f64>,
    launch: Launch,
    /// How the best launch moves with the offsets, in thousandths of its units.
    launch_slopes: DMatrix<f64>,
}

/// The result of one round of fitting.
pub struct ShootingResult {
    pub offsets: Offsets,
    pub shots: Vec<LinearisedWindow>,
    /// What is left unexplained in each sensor.
    pub noise: Noise,
}

pub fn fit(windows: &[Window], described: &Physics, from: Offsets, noise: Noise) -> ShootingResult {
    let physics = physics_at(described, &from);
    let launches = windows.par_iter().map(|window| window.find_launch(&physics, noise)).collect();
    let problem = ShootingProblem { windows, described, noise };
    let search = ParameterSearch { problem, offsets: from, from, launches, linearised: RefCell::default() };
    let solver = LevenbergMarquardt::new().with_ftol(1e-4).with_patience(2).with_scale_diag(false);
    let (ParameterSearch { offsets, launches, .. }, _) = solver.with_stepbound(0.5).minimize(search);
    let shots = problem.linearise(&offsets, &launches);
    ShootingResult { offsets, noise: problem.noise_left(&shots), shots }
}

/// The windows and what is fixed while they are fitted.
#[derive(Clone, Copy)]
struct ShootingProblem<'a> {
    windows: &'a [Window<'a>],
    described: &'a Physics,
    noise: Noise,
}

impl ShootingProblem<'_> {
    fn linearise(&self, offsets: &Offsets, launches: &[Launch]) -> Vec<LinearisedWindow> {
        self.windows
            .par_iter()
            .zip(launches)
            .map(|(window, launch)| self.shot(window, offsets, *launch))
            .collect()
    }

    fn shot(&self, window: &Window, offsets: &Offsets, launch: Launch) -> LinearisedWindow {
        const NUDGE: f64 = 1e-6;
        let residuals_at =
            |offsets: &Offsets| window.residuals(&physics_at(self.described, offsets), self.noise, launch);
        let here = residuals_at(offsets);
        let slopes = (0..COUNT).flat_map(|index| {
            let mut nudged = *offsets;
            nudged[index] += NUDGE;
            residuals_at(&nudged).into_iter().zip(&here).map(|(there, here)| (there - here) / NUDGE)
        });
        let direct = DMatrix::from_vec(here.len(), COUNT, slopes.collect());
        let by_launch = window.launch_jacobian(&physics_at(self.described, offsets), self.noise, launch);
        let launch_slopes = (by_launch.tr_mul(&by_launch).cholesky())
            .map_or(DMatrix::zeros(4, COUNT), |normal| -normal.solve(&by_launch.tr_mul(&direct)));
        LinearisedWindow {
            residuals: here.into(),
            jacobian: direct + by_launch * &launch_slopes,
            launch,
            launch_slopes,
        }
    }

    fn noise_left(&self, shots: &[LinearisedWindow]) -> Noise {
        let (mut poses, mut loads) = (Vec::new(), Vec::new());
        for (window, shot) in self.windows.iter().zip(shots) {
            let (of_camera, of_cell) = shot.residuals.as_slice().split_at(window.pose_residuals());
            poses.extend_from_slice(of_camera);
            loads.extend_from_slice(of_cell);
        }
        let rms = |values: Vec<f64>| {
            (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
        };
        Noise {
            position_m: (self.noise.position_m * rms(poses)).max(Noise::LEAST.position_m),
            tension_n: (self.noise.tension_n * rms(loads)).max(Noise::LEAST.tension_n),
        }
    }
}

/// The solver's view of the problem. The offsets themselves are the last residuals, which pulls the fit
/// weakly toward the bench file.
struct ParameterSearch<'a> {
    problem: ShootingProblem<'a>,
    from: Offsets,
    offsets: Offsets,
    launches: Vec<Launch>,
    /// The linearisation at the last accepted offsets. It tells where to look for the launches of the next trial.
    linearised: RefCell<(Offsets, Vec<LinearisedWindow>)>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for ParameterSearch<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, moves: &DVector<f64>) {
        self.offsets = std::array::from_fn(|index| self.from[index] + moves[index]);
        let ShootingProblem { windows, described, noise } = self.problem;
        let physics = physics_at(described, &self.offsets);
        let (accepted, shots) = self.linearised.get_mut();
        let step = DVector::from_fn(COUNT, |index, _| self.offsets[index] - accepted[index]);
        self.launches.par_iter_mut().zip(windows).zip(&*shots).for_each(|((launch, window), shot)| {
            let shift = &shot.launch_slopes * &step;
            let near = std::array::from_fn(|index| shot.launch[index] + 1e-3 * shift[index]);
            *launch = window.refine_launch(&physics, noise, near);
        });
    }

    fn params(&self) -> DVector<f64> {
        DVector::from_fn(COUNT, |index, _| self.offsets[index] - self.from[index])
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        let ShootingProblem { windows, described, noise } = self.problem;
        let physics = physics_at(described, &self.offsets);
        let each = windows.par_iter().zip(&self.launches);
        let mut all: Vec<_> =
            each.flat_map_iter(|(window, launch)| window.residuals(&physics, noise, *launch)).collect();
        // A trial that blows up is merely a bad one. The solver would give up on it.
        all.iter_mut().filter(|residual| !residual.is_finite()).for_each(|residual| *residual = 1e6);
        all.extend(self.offsets);
        Some(all.into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let shots = self.problem.linearise(&self.offsets, &self.launches);
        let mut all = Vec::new();
        for column in 0..COUNT {
            shots.iter().for_each(|shot| all.extend(shot.jacobian.column(column).iter().copied()));
            all.extend((0..COUNT).map(|row| f64::from(u8::from(row == column))));
        }
        self.linearised.replace((self.offsets, shots));
        all.iter().sum::<f64>().is_finite().then(|| DMatrix::from_vec(all.len() / COUNT, COUNT, all))
    }
}
