//! Unit tests of the loader. `hil-tests` covers it end to end, through the command line.

use proptest::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::settings::*;
use crate::signals::PlantKind;

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Order {
    #[schemars(range(min = 1, max = 9))]
    count: u8,
    address: Option<std::net::SocketAddr>,
    #[serde(flatten)]
    action: Action,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    Wait,
    Move { target_m: [f64; 2] },
}

#[test]
fn json_is_checked_against_any_type() {
    let order = from_json::<Order>(&json!({"count": 2, "action": "move", "target_m": [1, 0.5]})).unwrap();
    assert_eq!(order, Order { count: 2, address: None, action: Action::Move { target_m: [1.0, 0.5] } });

    for (value, key, phrase) in [
        (json!({"count": 10, "action": "wait"}), "count", "from 1 to 9"),
        (json!({"count": 1.5, "action": "wait"}), "count", "whole number"),
        (json!({"count": 2.0, "action": "wait"}), "count", "2.0 has the wrong type; use a whole number"),
        (json!({"action": "wait"}), "count", "missing"),
        (json!({"count": 1}), "action", "missing"),
        (json!({"count": 1, "action": "mvoe"}), "action", "`move`"),
        (json!({"count": 1, "action": "move"}), "target_m", "missing"),
        (json!({"count": 1, "action": "move", "target": [0, 0]}), "target", "`target_m`"),
        (json!({"count": 1, "action": "move", "target_m": [0, "1"]}), "target_m[1]", "without quotes"),
        (json!({"count": 1, "action": "wait", "target_m": [0, 0]}), "target_m", "unknown key"),
        (json!({"count": 1, "action": "wait", "address": "nowhere"}), "address", "nowhere"),
        (json!([1]), "", "wrong type"),
    ] {
        let problem = from_json::<Order>(&value).unwrap_err();
        assert!(problem.key == key && problem.to_string().contains(phrase), "{value}: {problem}");
    }
}

#[test]
fn a_type_without_keys_refuses_any() {
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Empty {}
    assert_eq!(
        from_json::<Empty>(&json!({"now": 1})).unwrap_err().to_string(),
        "now: unknown key; remove it"
    );
}

#[test]
fn a_scenario_in_a_request_may_begin_with_a_byte_order_mark() {
    let layers = Layers::read(&Sources::default()).unwrap().with_scenario_text("x", "\u{feff}duration_s = 2");
    assert_eq!(layers.unwrap().merge(PlantKind::Twin).unwrap().settings.scenario.duration_s, Some(2.0));
}

#[test]
fn a_document_names_the_line_of_a_problem() {
    let error =
        Document::parse("order.toml", "action = 'wait'\n\ncount = 0\n").unwrap().to::<Order>().unwrap_err();
    assert_eq!(error.to_string(), "order.toml:3: count: 0 is out of range; use a whole number from 1 to 9");
}

#[test]
fn every_built_in_file_loads() {
    assert_eq!(load(&Sources::default(), PlantKind::Twin).unwrap().settings.bench, Bench::reference());
    for (name, _) in BuiltIn::SCENARIOS.all() {
        let sources = Sources { scenario: Some(name.into()), ..Sources::default() };
        assert!(load(&sources, PlantKind::Twin).unwrap().settings.scenario.name.is_some());
    }
}

fn with_overrides(overrides: Vec<String>) -> Result<Loaded, SettingsError> {
    load(&Sources { scenario: Some("position-lqr".into()), overrides, ..Sources::default() }, PlantKind::Twin)
}

#[test]
fn the_twin_may_differ_in_a_single_key() {
    let bench = with_overrides(vec!["twin.tether.length_m=1.155".into()]).unwrap().settings.bench;
    assert_eq!((bench.tether.length_m, bench.as_built().unwrap().tether.length_m), (1.16, 1.155));
}

#[test]
fn a_material_replaces_only_the_figures_below_it() {
    let modulus_pa = |overrides: [&str; 2]| {
        with_overrides(overrides.map(String::from).into()).unwrap().settings.bench.tether.youngs_modulus_pa
    };
    assert_eq!(modulus_pa(["tether.youngs_modulus_pa=1e9", "tether.material=cotton"]), 4.8e9);
    assert_eq!(modulus_pa(["tether.material=cotton", "tether.youngs_modulus_pa=1e9"]), 1e9);
    assert_eq!(modulus_pa(["tether.length_m=1", "tether.material=kevlar"]), 112.4e9);
    assert_eq!(modulus_pa(["tether.material=kevlar", "tether.youngs_modulus_pa=4.8e9"]), 4.8e9);
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_number_comes_through_the_layers_bit_for_bit(lag_s in 0.0..10.0) {
        let loaded = with_overrides(vec![format!("table.lag_s={lag_s:e}")]).unwrap();
        prop_assert_eq!(loaded.settings.bench.table.lag_s, lag_s);
    }

    #[test]
    fn any_override_is_taken_or_refused_by_name(
        key in r"(step|table|size_m|target_m|start|name|x)(\.(size_m|target_m|lag_s|position_m|é|)|\[(0|1|2|-1|99999999999|)\]){0,3}",
        value in r#"(1|-0\.5|nan|true|"a"|\[\]|\[0, 0\]|\{\}|\{a=1\}|1979-05-27|\PC{0,6})"#,
    ) {
        if let Err(error) = with_overrides(vec![format!("{key}={value}")]) {
            prop_assert!(!error.place.is_empty() && !error.problem.remedy.is_empty(), "{error}");
        }
    }

    #[test]
    fn any_text_is_parsed_or_refused_with_a_line(text in r#"([a-c.="'\[\]{},#0-9 \né]|nan|1e999){0,40}"#) {
        if let Err(error) = Document::parse("file", &text) {
            let line: usize = error.place.strip_prefix("file:").unwrap().parse().unwrap();
            prop_assert!((1..=text.lines().count() + 1).contains(&line));
        }
    }
}
