use proptest::prelude::*;

use super::statistics::{Moments, PassRate, explained};
use super::*;
use crate::testing::seeded;

fn definition(vary: &[&str], runs: u64) -> SweepDefinition {
    SweepDefinition {
        scenario: "tension".into(),
        bench: None,
        variables: Vec::new(),
        set: Vec::new(),
        vary: vary.iter().map(|text| text.parse().unwrap()).collect(),
        runs,
        seed: 1,
        allow_unstable: false,
        min_pass_rate: 1.0,
        worst: 5,
    }
}

fn values(source: &str, runs: u64) -> Vec<String> {
    let definition = definition(&[&format!("key={source}")], runs);
    (0..definition.total_runs()).map(|index| definition.inputs(index).draws.remove(0).text).collect()
}

fn moments(values: impl IntoIterator<Item = f64>) -> Moments {
    let mut moments = Moments::default();
    values.into_iter().for_each(|value| moments.add(value));
    moments
}

#[test]
fn grids_hold_round_numbers_and_any_toml_value() {
    assert_eq!(values("linear(-0.1, 0.2, 4)", 1), ["-0.1", "0", "0.1", "0.2"]);
    assert_eq!(values("linear(5, 35, 3)", 1), ["5", "20", "35"]);
    assert_eq!(values("log(1e-6, 1e9, 4)", 1), ["1e-6", "0.1", "10000", "1e9"]);
    assert_eq!(values(r#"[0, 1], {a=1, b=2}, "x,\"(", y"#, 1), ["[0, 1]", "{a=1, b=2}", r#""x,\"(""#, "y"]);
}

#[test]
fn a_grid_is_covered_once_before_it_is_repeated() {
    let definition = definition(&["a=1,2", "b=uniform(0,1)", "c=x,y,z"], 2);
    let point = |index| {
        let draws = definition.inputs(index).draws;
        format!("{}{}", draws[0].text, draws[2].text)
    };
    assert_eq!((0..definition.total_runs()).map(point).collect::<String>(), "1x1y1z2x2y2z".repeat(2));
}

#[test]
fn distributions_have_their_mean_and_variance() {
    let e = std::f64::consts::E;
    for (source, mean, variance) in [
        ("uniform(1.1599, 1.1601)", 1.16, 4e-8 / 12.0),
        ("normal(-3, 2)", -3.0, 4.0),
        ("integer(1, 6)", 3.5, 35.0 / 12.0),
        ("choice(0, 0, 3)", 1.0, 2.0),
        ("loguniform(1, 2.718281828)", e - 1.0, (e * e - 1.0) / 2.0 - (e - 1.0).powi(2)),
    ] {
        let drawn = moments(values(source, 10_000).iter().map(|text| text.parse::<f64>().unwrap()));
        assert!((drawn.mean - mean).abs() < 4.0 * (variance / 1e4_f64).sqrt(), "{source}: {drawn:?}");
        assert!((drawn.squares / 1e4 / variance - 1.0).abs() < 0.06, "{source}: {drawn:?}");
    }
}

#[test]
fn adding_a_parameter_redraws_nothing() {
    let one = definition(&["a=normal(0,1)"], 9).inputs(7);
    let two = definition(&["a=normal(0,1)", "b=normal(0,1)"], 99).inputs(7);
    assert_eq!((one.seed, &one.draws[0].text), (two.seed, &two.draws[0].text));
    assert_ne!(two.draws[0].text, two.draws[1].text);
}

/// From SciPy's `binomtest(k, n).proportion_ci(method="wilson")`.
#[test]
fn the_interval_is_wilsons() {
    for (passes, runs, expected) in
        [(81, 263, [0.255_289, 0.366_210]), (20, 20, [0.838_875, 1.0]), (0, 20, [0.0, 0.161_125])]
    {
        let [low, high] = PassRate::new(passes, runs).unwrap().interval;
        assert!((low - expected[0]).abs() < 1e-6 && (high - expected[1]).abs() < 1e-6, "{low} {high}");
    }
    assert_eq!(PassRate::new(0, 0), None);
    assert_eq!([1.0, 0.999_99, 0.5, -0.000_3].map(percent), ["100%", "99.9990%", "50.0%", "-0.03%"]);
}

#[test]
fn influence_is_the_variance_between_groups_beyond_chance() {
    let share = |a: [f64; 3], b: [f64; 3]| {
        explained(moments(a.into_iter().chain(b)), [a, b].map(moments).into_iter(), None)
    };
    // The variance is 1 within the groups, and 17.5 / 5 in all.
    assert!((share([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]).unwrap() - (1.0 - 1.0 / 3.5)).abs() < 1e-12);
    assert_eq!(share([1.0, 2.0, 3.0], [3.0, 1.0, 2.0]), Some(0.0));
    assert_eq!(share([1.0; 3], [1.0; 3]), None);
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn shards_cover_every_run_once(total in 1..500_u64, count in 1..40_u64) {
        let runs = (1..=count).flat_map(|number| Shard { number, count }.runs_of(total));
        prop_assert!(runs.eq(0..total));
    }

    #[test]
    fn whatever_is_accepted_can_be_drawn_and_stored(
        text in r#"k=((linear|log|uniform|loguniform|normal|integer|choice)\((-?[0-9]{1,2}(e-?[0-9]{1,3})?,){1,2}[0-9]\)|[\[\]{}"'\\,()aé1 ]{0,9})"#,
    ) {
        if let Ok(parameter) = text.parse::<VariedSetting>() {
            prop_assert_eq!(String::from(parameter.clone()).parse(), Ok(parameter));
            let drawn = definition(&[&text], 1).inputs(3).draws.remove(0).text;
            prop_assert!(!["", "NaN", "inf"].contains(&drawn.as_str()));
        }
    }
}
