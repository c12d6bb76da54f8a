//! Tests of the model against stability limits that were computed independently.

use super::*;
use crate::signals::Pid;

fn bench_with_lag(lag_s: f64) -> Bench {
    let mut bench = Bench::reference();
    bench.table.lag_s = lag_s;
    bench
}

fn slowest(bench: &Bench, chosen: ChosenGains, which: Loop) -> Pole {
    let designer = Designer { bench, bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
    designer.poles(&designer.design(&chosen, Some([1.16; 2])).unwrap().gains, which)[0]
}

const TENSION: Loop = Loop::Tension { length_m: 1.16 };

fn tension(kp: f64, ki: f64, kd: f64) -> ChosenGains {
    ChosenGains { tension_pid: Some(Pid { kp, ki, kd }), ..ChosenGains::default() }
}

#[test]
fn the_published_tension_gains_are_unstable_at_every_lag() {
    for lag_s in [0.05, 0.2, 0.5, 2.0] {
        for gains in [tension(8.0, 0.008, 6.48), tension(15.2, 0.4, 8.0)] {
            assert!(slowest(&bench_with_lag(lag_s), gains, TENSION).growth_per_s > 0.0, "lag {lag_s}");
        }
    }
}

#[test]
fn the_known_good_tension_gains_damp_the_ring_at_2_5_per_second() {
    assert!(slowest(&Bench::reference(), tension(-0.38, 0.76, -0.07), TENSION).growth_per_s < -2.5);
}

#[test]
fn designed_tension_gains_are_stable_over_lags_and_materials() {
    for (lag_s, youngs_modulus_pa, at_least_per_s) in [
        (0.0, 4.8e9, 1.0),
        (0.2, 4.8e9, 2.5),
        (0.6, 4.8e9, 0.5),
        (2.0, 4.8e9, 0.2),
        (0.2, 270e9, 0.5),
        (0.2, 1e8, 0.1),
    ] {
        let mut bench = bench_with_lag(lag_s);
        bench.tether.youngs_modulus_pa = youngs_modulus_pa;
        let pole = slowest(&bench, ChosenGains::default(), TENSION);
        assert!(pole.growth_per_s < -at_least_per_s, "lag {lag_s}, E {youngs_modulus_pa}: {pole:?}");
    }
}

/// NumPy's roots of s²(1 + s·lag/2)² + 1.8s + 2.4 cross at 0.561 s. Sampling takes a little off.
#[test]
fn the_published_position_pid_is_stable_up_to_a_lag_of_0_56_s() {
    let published =
        ChosenGains { position_pid: Some(Pid { kp: 2.4, ki: 0.0, kd: 1.8 }), ..ChosenGains::default() };
    assert!(slowest(&bench_with_lag(0.55), published, Loop::PositionPid).decays());
    assert!(!slowest(&bench_with_lag(0.562), published, Loop::PositionPid).decays());
}

#[test]
fn without_a_lag_the_lqr_tends_to_scipys_gain_for_the_bare_orbit() {
    let bench = bench_with_lag(0.0);
    let designer = Designer { bench: &bench, bus_period_s: 0.0, mean_motion_rad_s: 0.1 };
    let chosen = ChosenGains { lqr: Some(LqrWeights::default()), ..ChosenGains::default() };
    let lqr = designer.design(&chosen, None).unwrap().gains.lqr;
    for (gain, scipy) in lqr[0].iter().zip([4.802287, -0.288639, 3.321602, 0.000273]) {
        assert!((gain - scipy).abs() < 0.03, "{lqr:?}");
    }
}

#[test]
fn margins_and_move_limits_are_those_of_the_worse_axis() {
    let designer = Designer { bench: &Bench::reference(), bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
    let [even, x, y] = [[3200.0, 3200.0], [1e6, 3200.0], [3200.0, 1e6]].map(|[on_x, on_y]| {
        let lqr = Some(LqrWeights { q: [on_x, on_y, 200.0, 200.0], ..LqrWeights::default() });
        let gains = designer.design(&ChosenGains { lqr, ..ChosenGains::default() }, None).unwrap().gains;
        [designer.review(&gains, Loop::Lqr).margins.unwrap().delay_s.unwrap(), gains.lqr_max_error_m]
    });
    for index in 0..2 {
        assert!((x[index] - y[index]).abs() < 1e-6 && y[index] < even[index], "{even:?} {x:?} {y:?}");
    }
}

#[test]
fn the_tension_margins_are_where_the_poles_cross() {
    let bench = Bench::reference();
    let designer = Designer { bench: &bench, bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
    let gains = designer.design(&tension(-0.38, 0.76, -0.07), Some([1.16; 2])).unwrap().gains;
    let margins = designer.review(&gains, TENSION).margins.unwrap();
    for (share, stable) in [(0.98, true), (1.02, false)] {
        let factor = share * 10.0_f64.powf(margins.gain_up_db.unwrap() / 20.0);
        assert_eq!(
            slowest(&bench, tension(-0.38 * factor, 0.76 * factor, -0.07 * factor), TENSION).decays(),
            stable
        );
        let mut later = bench.clone();
        later.load_cell.model.delay_s += share * margins.delay_s.unwrap();
        assert_eq!(slowest(&later, tension(-0.38, 0.76, -0.07), TENSION).decays(), stable);
    }
}
