//! Dependencies run one way, the core is pure, and no files import each other in a circle.

mod examples;
mod resolve;
mod rules;
mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use source::Source;

const PURE: [&str; 3] = ["signals", "controller", "plants/twin"];

fn program() -> Source {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    Source::parse(&|file| fs::read_to_string(src.join(file)).ok())
}

#[track_caller]
fn assert_none(violations: BTreeSet<String>) {
    assert!(violations.is_empty(), "\n{}\n", Vec::from_iter(violations).join("\n"));
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture_guide() {
    let rows = include_str!("../../../docs/architecture.md").lines();
    let layers: Vec<&str> = rows.filter_map(|row| row.strip_prefix("| `src/")?.split('`').next()).collect();
    assert_none(rules::uses_against_the_order(&program(), &layers));
}

#[test]
fn the_signals_the_controller_and_the_twin_are_pure() {
    assert_none(rules::impurities(&program(), &PURE));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_none(rules::circles(&program()));
}
