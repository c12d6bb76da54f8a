//! Made-up signals whose differences are known in closed form.

use std::f64::consts::{SQRT_2, TAU};

use proptest::prelude::*;

use super::comparison::OffsetSource;
use super::tolerances::POSITION;
use super::*;
use crate::recording::{Header, Log};
use crate::signals::{Outcome, Row, Signal};

/// Samples `signals(t_s)` from `from_s` up to, not including, `to_s`.
fn log<const N: usize>(
    [from_s, to_s]: [f64; 2],
    rate_hz: f64,
    signals: impl Fn(f64) -> [(Signal, f64); N],
) -> Log {
    let mut log = Log::new("made-up", None, Signal::BUILT_IN);
    for index in 0..((to_s - from_s) * rate_hz).round() as u32 {
        let (t_s, mut row) = (from_s + f64::from(index) / rate_hz, Row::default());
        signals(t_s).into_iter().for_each(|(signal, value)| row[signal] = value);
        log.push(t_s, &row);
    }
    log
}

fn x(span_s: [f64; 2], x_m: impl Fn(f64) -> f64) -> Log {
    log(span_s, 100.0, |t_s| [(Signal::X, x_m(t_s))])
}

fn sine(t_s: f64) -> f64 {
    0.1 * (TAU * t_s / 2.0).sin()
}

/// Never repeats itself.
fn wander(t_s: f64) -> f64 {
    0.1 * (0.9 * t_s).sin() + 0.05 * (0.11 * t_s * t_s).cos()
}

fn compare(a: &Log, b: &Log, offset_s: Option<f64>) -> Comparison {
    ComparisonInputs {
        a,
        b,
        repeats: &[],
        offset_s,
        tolerances: &Tolerances::default(),
        allow_incomplete: false,
    }
    .compare()
    .unwrap()
}

fn judge(a: &Log, b: &Log, tolerances: &str) -> Comparison {
    ComparisonInputs {
        a,
        b,
        repeats: &[],
        offset_s: Some(0.0),
        tolerances: &toml::from_str(tolerances).unwrap(),
        allow_incomplete: false,
    }
    .compare()
    .unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, within: f64) {
    assert!((value - expected).abs() <= within, "{value} is not {expected}");
}

#[test]
fn bias_and_ripple_give_their_closed_forms() {
    let b = x([0.0, 20.0], |t_s| sine(t_s) + 0.003 + 0.004 * (TAU * t_s).sin());
    let difference = &compare(&x([0.0, 20.0], sine), &b, Some(0.0)).signals[0];
    assert_near(difference.bias, 0.003, 1e-12);
    assert_near(difference.rmse, 0.003_f64.hypot(0.004 / SQRT_2), 1e-12);
    assert_near(difference.max, 0.007, 1e-12);
    assert_near(difference.max_t_s.fract(), 0.25, 1e-9);
}

#[test]
fn a_lagging_sine_gives_its_lag_and_not_another_period() {
    for lag_s in [0.037, -0.25] {
        let comparison = compare(&x([0.0, 20.0], sine), &x([0.0, 20.0], |t_s| sine(t_s - lag_s)), Some(0.0));
        assert_near(comparison.signals[0].lag_s.unwrap(), lag_s, 1e-4);
        assert_near(comparison.signals[0].rmse, 0.1 * SQRT_2 * (TAU / 2.0 * lag_s / 2.0).sin().abs(), 1e-12);
    }
}

#[test]
fn position_is_the_distance_between_the_floaters() {
    let run = |dx_m: f64, dy_m: f64| {
        log([0.0, 9.0], 100.0, |t_s| [(Signal::X, sine(t_s) + dx_m), (Signal::Y, wander(t_s) + dy_m)])
    };
    let comparison = compare(&run(0.0, 0.0), &run(0.003, -0.004), None);
    let total = &comparison.signals[0];
    assert_eq!((&*total.name, comparison.offset_s, total.lag_s), (POSITION, 0.0, Some(0.0)));
    [total.rmse, total.bias, total.max].into_iter().for_each(|value| assert_near(value, 0.005, 1e-12));
}

#[test]
fn a_gap_is_left_out_and_not_bridged() {
    let holed =
        x([0.0, 20.0], |t_s| if (4.995..7.995).contains(&t_s) { f64::NAN } else { sine(t_s) + 0.001 });
    let whole = x([0.0, 20.0], sine);
    for comparison in [compare(&whole, &holed, None), compare(&holed, &whole, None)] {
        assert_eq!((comparison.signals[0].samples, comparison.offset_s), (1700, 0.0));
        assert_near(comparison.signals[0].max, 0.001, 1e-12);
        assert_near(comparison.overlap_s, 19.99 - 3.01, 1e-9);
    }
}

#[test]
fn flat_signals_and_ramps_invent_no_offset() {
    let flat = compare(&x([0.0, 9.0], |_| 0.1), &x([0.0, 9.0], |_| 0.102), None);
    assert_eq!(
        (flat.offset_s, flat.offset_source, flat.signals[0].lag_s),
        (0.0, OffsetSource::Assumed, None)
    );
    let ramps = compare(&x([0.0, 9.0], |t_s| 0.01 * t_s), &x([0.0, 9.0], |t_s| 0.01 * t_s + 0.002), None);
    assert_eq!(ramps.offset_s, 0.0);
    assert_near(ramps.signals[0].bias, 0.002, 1e-12);
}

#[test]
fn a_log_on_the_calendars_clock_is_aligned() {
    let b = x([1.7e9, 1.7e9 + 20.0], |t_s| wander(t_s - 1.7e9 + 1.5));
    assert_near(compare(&x([0.0, 20.0], wander), &b, None).offset_s, 1.7e9 - 1.5, 1e-3);
}

#[test]
fn yaw_is_compared_the_short_way_round() {
    let run = |from_deg: f64| {
        log([0.0, 9.0], 100.0, |t_s| [(Signal::Yaw, (from_deg + 50.0 * t_s + 180.0) % 360.0 - 180.0)])
    };
    assert_near(compare(&run(179.0), &run(181.0), Some(0.0)).signals[0].max, 2.0, 1e-9);
}

#[test]
fn the_tolerance_is_the_larger_of_absolute_and_relative() {
    let (a, b) = (x([0.0, 10.0], sine), x([0.0, 10.0], |t_s| 1.04 * sine(t_s) + 0.0005));
    let outcome = |tolerance: &str| judge(&a, &b, &format!("signals.x_m = {{ {tolerance} }}")).outcome;
    assert_eq!(outcome("absolute = 0.003"), Outcome::Fail);
    assert_eq!(outcome("relative = 0.05"), Outcome::Fail);
    assert_eq!(outcome("absolute = 0.003, relative = 0.05"), Outcome::Pass);
    assert_eq!(outcome("absolute = 0.003, outliers = 0.5"), Outcome::Pass);
    let failures = judge(&a, &b, "[signals]\nx_m.absolute = 0.003\ntension_n.absolute = 1.0").failures;
    assert!(
        failures[0].starts_with("tension_n has a tolerance") && failures[1].contains("0.0045 m"),
        "{failures:?}"
    );
}

#[test]
fn runs_that_barely_overlap_fail_however_well_they_agree() {
    let a = x([0.0, 20.0], wander);
    for span_s in [[19.0, 39.0], [30.0, 50.0], [5.0, 6.0], [5.0, 5.01]] {
        let comparison = compare(&a, &x(span_s, wander), Some(0.0));
        assert!(comparison.failures[0].contains("barely overlap"), "{span_s:?}");
        assert!(comparison.report().contains("barely overlap"));
    }
}

#[test]
fn repeats_tell_scatter_from_model_error() {
    let run = |bias_m: f64, delay_s: f64| x([0.0, 20.0], move |t_s| wander(t_s - delay_s) + bias_m);
    let repeats = [run(0.001, 0.0), run(-0.001, 0.0)];
    let difference = |b: &Log, repeats: &[Log]| {
        let runs = ComparisonInputs {
            a: &run(0.0, 0.0),
            b,
            repeats,
            offset_s: None,
            tolerances: &Tolerances::default(),
            allow_incomplete: false,
        };
        runs.compare().unwrap().signals.remove(0)
    };
    assert_near(difference(&run(0.002, 0.0), &repeats).scatter.unwrap(), 0.001 * SQRT_2, 1e-12);
    assert_eq!(difference(&run(0.002, 0.0), &repeats).is_within_scatter(), Some(true));
    assert_eq!(difference(&run(0.004, 0.0), &repeats).is_within_scatter(), Some(false));
    assert_near(difference(&run(0.0, 0.0), &[run(0.001, 0.5)]).scatter.unwrap(), 0.001, 1e-9);
}

#[test]
fn settings_that_differ_are_listed_by_key() {
    let a = Header::of_scenario("[[check]]\nsignal = 'x_m'\nmax = 1.0");
    let mut b = Header::of_scenario("[[check]]\nsignal = 'x_m'\nmax = 2.0");
    b.settings.bench.tether.anchor_m[1] = 0.1;
    let keys: Vec<_> = settings::changed(&a, &b).into_iter().map(|change| change.key).collect();
    assert_eq!(keys, ["check[0].max", "tether.anchor_m"]);
}

#[test]
fn a_peak_between_the_slower_runs_samples_is_not_missed() {
    let slow = log([0.0, 10.0], 10.0, |t_s| [(Signal::X, sine(t_s))]);
    let spiked = x([0.0, 10.0], |t_s| sine(t_s) + if (t_s - 4.05).abs() < 0.005 { 0.03 } else { 0.0 });
    assert_eq!(compare(&slow, &x([0.0, 10.0], sine), None).outcome, Outcome::Pass);
    assert_eq!(compare(&slow, &spiked, None).outcome, Outcome::Fail);
    assert_eq!(compare(&spiked, &slow, None).outcome, Outcome::Fail);
}

#[test]
fn a_lost_signal_is_reported_and_fails_if_most_of_it_is_lost() {
    let until = |end_s: f64| {
        log([0.0, 10.0], 100.0, move |t_s| {
            [(Signal::X, wander(t_s)), (Signal::Tension, if t_s < end_s { 0.08 } else { f64::NAN })]
        })
    };
    for (end_s, outcome, words) in [
        (8.0, Outcome::Pass, "B lost tension_n for 2 s, first at 8.00 s."),
        (1.0, Outcome::Fail, "B lost tension_n for 9 s, first at 1.00 s."),
        (0.0, Outcome::Pass, "Not compared, since B has no samples: tension_n."),
    ] {
        let comparison = compare(&until(10.0), &until(end_s), None);
        assert_eq!((comparison.outcome, comparison.warnings()), (outcome, vec![words.to_owned()]));
    }
}

#[test]
fn a_shorter_run_does_not_slide_a_whole_period_past_a_jerk() {
    let slow = |t_s: f64| 0.1 * (TAU * t_s / 5.0).sin();
    let jerked = x([0.0, 10.0], |t_s| slow(t_s) + if (1.3..2.0).contains(&t_s) { 0.4 } else { 0.0 });
    let comparison = compare(&jerked, &x([2.0, 8.0], |t_s| slow(t_s - 2.0)), None);
    assert_eq!((comparison.outcome, comparison.offset_s), (Outcome::Fail, 2.0));
}

#[test]
fn a_longer_or_later_log_of_a_motion_that_does_not_repeat_passes() {
    let step = |t_s: f64| 0.1 * (1.0 - (-t_s.max(0.0)).exp() * t_s.max(0.0).cos());
    let grabbed = |t_s: f64| if t_s > 28.0 { -0.2 } else { step(t_s - 5.0) };
    for (b, unjudged) in [
        (x([0.0, 30.0], grabbed), "the first 5 s of B and the last 5 s of B."),
        (x([0.0, 17.0], |t_s| step(t_s + 3.0)), "the first 3 s of A."),
    ] {
        let comparison = compare(&x([0.0, 20.0], step), &b, None);
        assert_eq!(comparison.failures, [""; 0]);
        assert!(comparison.warnings()[0].ends_with(unjudged), "{:?}", comparison.warnings());
    }
}

#[test]
fn a_twin_may_find_the_tethers_end_a_little_later_but_a_jerk_is_no_such_moment() {
    let run = |contact_s: f64, jerk_n: f64| {
        log([0.0, 20.0], 100.0, move |t_s| {
            let jerk_n = if (15.0..15.02).contains(&t_s) { jerk_n } else { 0.0 };
            [(Signal::Tension, if t_s < contact_s { 0.0 } else { 0.08 + jerk_n })]
        })
    };
    for (a, outcome) in [(run(5.5, 0.0), Outcome::Pass), (run(5.5, 0.6), Outcome::Fail)] {
        let b = &run(5.0, 0.0);
        let tolerances = &Tolerances::default().with_room_for_contact(20.0, [&a, b]);
        let inputs = ComparisonInputs {
            a: &a,
            b,
            repeats: &[],
            offset_s: Some(0.0),
            tolerances,
            allow_incomplete: false,
        };
        assert_eq!(inputs.compare().unwrap().outcome, outcome);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(150))]

    /// B's clock is shifted, or B covers another stretch of the motion, or both.
    #[test]
    fn no_offset_hides_a_difference_in_a_repeating_signal(
        (period_s, amplitude_n) in (0.4..5.0_f64, 0.005..0.1_f64),
        (clock_s, late_s) in (prop_oneof![Just(0.0), -30.0..30.0], prop_oneof![Just(0.0), -6.0..6.0]),
        (place, width_s) in (0.0..1.0_f64, prop_oneof![Just(0.021_f64), 0.05..3.0]),
        size_n in prop_oneof![0.022..0.04, 0.04..1.0, -0.06..-0.022],
        is_in_a: bool,
    ) {
        let ring = |t_s: f64| 0.09 + amplitude_n * (0.8 * (TAU * t_s / period_s).sin() + 0.2 * (2.0 * TAU * t_s / period_s).cos());
        let from_s: f64 = place * (19.98 - width_s);
        let run = |clock_s: f64, late_s: f64, size_n: f64| {
            log([clock_s, clock_s + 20.0], 50.0, |t_s| {
                let added_n = if (from_s..from_s + width_s).contains(&(t_s - clock_s)) { size_n } else { 0.0 };
                [(Signal::Tension, ring(t_s - clock_s + late_s) + added_n)]
            })
        };
        let (clean, changed) = (run(0.0, 0.0, 0.0), run(clock_s, late_s, size_n));
        let comparison = if is_in_a { compare(&changed, &clean, None) } else { compare(&clean, &changed, None) };
        prop_assert_eq!(comparison.outcome, Outcome::Fail, "at an offset of {}", comparison.offset_s);
        prop_assert_eq!(compare(&clean, &run(clock_s, late_s, 0.0), None).failures, [""; 0]);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(30))]

    #[test]
    fn any_offset_is_found_through_a_bias_a_gap_and_another_rate(offset_s in -9.0..9.0, rate_hz in 20.0..300.0, gap_s in 0.0..18.0) {
        let x_m = |t_s: f64| if (gap_s..gap_s + 1.0).contains(&t_s) { f64::NAN } else { wander(t_s - offset_s) + 0.002 };
        let comparison = compare(&x([0.0, 20.0], wander), &log([0.0, 20.0], rate_hz, |t_s| [(Signal::X, x_m(t_s))]), None);
        assert_near(comparison.offset_s, offset_s, 1e-4);
        assert_near(comparison.signals[0].rmse, 0.002, 2e-5);
    }
}
