//! The Nelder-Mead simplex search, which copes with the non-smooth cost of a worst-case design.

use nalgebra::Vector3;

type Point = Vector3<f64>;

/// Minimises `cost` for a fixed number of iterations. Returns the best point and its cost.
pub fn minimise(cost: impl Fn(&Point) -> f64, start: Point, size: Point, moves: usize) -> (Point, f64) {
    let scored = |point: Point| (point, cost(&point));
    let mut simplex = [Point::zeros(), Point::x(), Point::y(), Point::z()]
        .map(|axis| scored(start + axis.component_mul(&size)));
    for _ in 0..moves {
        simplex.sort_by(|a, b| a.1.total_cmp(&b.1));
        let [best, second, third, worst] = simplex;
        let centre = (best.0 + second.0 + third.0) / 3.0;
        let along = |share: f64| scored(centre + (centre - worst.0) * share);
        let reflected = along(1.0);
        simplex[3] = if reflected.1 < best.1 {
            Some(along(2.0)).filter(|expanded| expanded.1 < reflected.1).unwrap_or(reflected)
        } else if reflected.1 < third.1 {
            reflected
        } else {
            let contracted = along(if reflected.1 < worst.1 { 0.5 } else { -0.5 });
            if contracted.1 >= worst.1.min(reflected.1) {
                simplex = [
                    best,
                    scored((best.0 + second.0) / 2.0),
                    scored((best.0 + third.0) / 2.0),
                    scored((best.0 + worst.0) / 2.0),
                ];
                continue;
            }
            contracted
        };
    }
    simplex.sort_by(|a, b| a.1.total_cmp(&b.1));
    simplex[0]
}
