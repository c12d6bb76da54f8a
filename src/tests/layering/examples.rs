//! The checker on made-up crates.

use std::collections::BTreeSet;

use super::rules::{circles, impurities, uses_against_the_order};
use super::source::Source;

fn parse(files: &[(&str, &str)]) -> Source {
    Source::parse(&|wanted| files.iter().find(|(file, _)| *file == wanted).map(|(_, text)| text.to_string()))
}

/// Two layers, with `code` in a file of the first.
fn with_low(code: &str) -> Source {
    parse(&[
        ("main.rs", "mod low; mod high;"),
        ("low/mod.rs", "mod inner; pub struct Plain;"),
        ("low/inner.rs", code),
        ("high.rs", "pub struct Thing; pub use crate::low::Plain;"),
    ])
}

fn lines(violations: BTreeSet<String>) -> Vec<String> {
    violations.into_iter().collect()
}

#[test]
fn every_way_to_name_a_later_layer_is_seen() {
    for code in [
        "use crate::high::Thing;",
        "use crate::{low::Plain, high::Thing};",
        "use {std::fmt, crate::{high::{self}}};",
        "use crate::high::*;",
        "use crate::high as other;",
        "use super::super::high::Thing;",
        "pub use crate::high::Thing;",
        "use crate::high::Plain;",
        "use crate as root; type T = root::high::Thing;",
        "use crate::*; type T = high::Thing;",
        "fn f() { use crate::high; }",
        "fn f() -> Vec<crate::high::Thing> {}",
        "mod nested { impl super::super::super::high::Thing {} }",
        "fn f() { assert!(matches!(x, [crate::high::Thing])); }",
        "wrap! { use crate::{low, high::Thing}; }",
        "macro_rules! m { () => { $crate::high::Thing } }",
        "#[derive(crate::high::Thing)] struct S;",
        "#[serde(with = \"crate::high\")] struct S;",
        "#[cfg(test)] use crate::high::Thing;",
    ] {
        assert_eq!(
            lines(uses_against_the_order(&with_low(code), &["low", "high"])),
            ["low/inner.rs uses high"],
            "{code}"
        );
    }
}

#[test]
fn words_that_only_look_like_a_later_layer_are_not() {
    let code = "/// See crate::high.\nfn f(high: u8) -> super::Plain { g(high, \"crate::high\") }";
    assert!(uses_against_the_order(&with_low(code), &["low", "high"]).is_empty());
}

#[test]
fn a_module_that_the_table_lacks_is_reported() {
    assert_eq!(lines(uses_against_the_order(&with_low(""), &["low/inner"])), ["high.rs is in no layer"]);
}

#[test]
fn impurities_are_seen_however_they_are_written() {
    for (code, impure) in [
        ("use std::{fmt, time::Instant};", "std::time"),
        ("use std::*;", "std::time"),
        ("use std as base; fn f() { base::fs::read(p); }", "std::fs"),
        ("static S: ::std::sync::Mutex<u8> = new();", "std::sync::Mutex"),
        ("fn f() { tracing::warn!(\"x\"); }", "tracing"),
        ("fn f() { println!(); }", "println!"),
        ("fn f() { vec![rand::rng()]; }", "rand::rng"),
        ("#[derive(Debug, clap::ValueEnum)] enum E {}", "clap"),
    ] {
        assert_eq!(
            lines(impurities(&with_low(code), &["low"])),
            [format!("low/inner.rs uses {impure}")],
            "{code}"
        );
        assert!(impurities(&with_low(code), &["high"]).is_empty());
        assert!(impurities(&with_low(&format!("#[cfg(test)] mod tests {{ {code} }}")), &["low"]).is_empty());
    }
    assert!(
        impurities(&with_low("use std::fmt; use rand::SeedableRng; fn f(clap: u8) { clap; }"), &["low"])
            .is_empty()
    );
}

#[test]
fn circles_are_followed_through_reexports() {
    let circles_with = |parent: &str, b: &str| {
        let parent = format!("mod a; mod b; pub use a::*; pub use b::B as Renamed; {parent}");
        let (a, b) = ("use super::Renamed; pub struct A;", format!("pub struct B; {b}"));
        lines(circles(&parse(&[("main.rs", "mod m;"), ("m/mod.rs", &parent), ("m/a.rs", a), ("m/b.rs", &b)])))
    };
    for b in ["", "use super::*;", "#[cfg(test)] mod tests { use crate::m::A; }"] {
        assert!(circles_with("", b).is_empty(), "{b}");
    }
    for b in ["use super::A;", "use super::*; fn f(_: A) {}", "fn f() { dbg!(crate::m::A::new()); }"] {
        assert_eq!(circles_with("", b), ["m/a.rs -> m/b.rs -> m/a.rs"], "{b}");
    }
    assert_eq!(
        circles_with("pub struct Shared;", "use super::Shared;"),
        ["m/a.rs -> m/b.rs -> m/mod.rs -> m/a.rs", "m/b.rs -> m/mod.rs -> m/b.rs"]
    );
}
