//! The three rules. Each returns its violations, one a line, beginning with the file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::resolve::{Target, resolve};
use super::source::{Mention, Source};

/// What reads a clock, does I/O, shares state between threads or draws unseeded numbers.
#[rustfmt::skip]
const IMPURE_PATHS: &[&str] = &[
    "std::time", "std::fs", "std::io", "std::net", "std::thread", "std::env", "std::process", "std::os",
    "std::sync::Mutex", "std::sync::RwLock", "std::sync::Condvar", "std::sync::Barrier", "std::sync::Once", "std::sync::OnceLock",
    "std::sync::LazyLock", "std::sync::atomic", "std::sync::mpsc",
    "std::collections::HashMap", "std::collections::HashSet", "std::hash::RandomState", "core::time", "core::sync",
    "print!", "println!", "eprint!", "eprintln!", "dbg!", "thread_local!",
    "rand::rng", "rand::make_rng", "rand::random", "rand::random_range", "rand::random_bool", "rand::rngs",
];
const IMPURE_CRATES: &[&str] = &["tokio", "tracing", "clap", "rayon", "jiff", "libc", "rustix", "tempfile"];

fn is_within(module: &[String], place: &str) -> bool {
    format!("{}/", module.join("/")).starts_with(&format!("{place}/"))
}

/// Uses of a layer that comes later in `layers`, and files that are in no layer.
pub fn uses_against_the_order(source: &Source, layers: &[&str]) -> BTreeSet<String> {
    let rank = |module: &[String]| {
        (0..layers.len())
            .filter(|rank| is_within(module, layers[*rank]))
            .max_by_key(|rank| layers[*rank].len())
    };
    let mut violations = BTreeSet::new();
    for (path, module) in &source.modules {
        let holds_layers =
            path.is_empty() || layers.iter().any(|layer| layer.starts_with(&format!("{}/", path.join("/"))));
        if rank(path).is_none() && !holds_layers && !module.is_test {
            violations.insert(format!("{} is in no layer", module.file));
        }
    }
    for Mention { module, path, .. } in &source.mentions {
        let Some(own) = rank(module) else { continue };
        // Every module on the way counts, since a later layer may re-export an earlier one's item.
        for end in 1..=path.len() {
            if let Target::Module(used) | Target::ItemOf(used) = resolve(source, module, &path[..end])
                && let Some(later) = rank(&used).filter(|rank| *rank > own)
            {
                violations.insert(format!("{} uses {}", source.modules[module].file, layers[later]));
            }
        }
    }
    violations
}

/// Uses of anything impure within the `pure` places, outside their tests.
pub fn impurities(source: &Source, pure: &[&str]) -> BTreeSet<String> {
    let is_held =
        |mention: &&Mention| !mention.is_test && pure.iter().any(|place| is_within(&mention.module, place));
    let impurity = |mention: &Mention| {
        let Target::Outside(path) = resolve(source, &mention.module, &mention.path) else { return None };
        let text = path.join("::");
        let covers = |impure: &&str| {
            format!("{text}::").starts_with(&format!("{impure}::"))
                || text.strip_suffix('*').is_some_and(|globbed| impure.starts_with(globbed))
        };
        // A lone word may be a variable that is named like a crate.
        let crates = if path.len() > 1 { IMPURE_CRATES } else { &[] };
        let impure = IMPURE_PATHS.iter().chain(crates).copied().find(covers)?;
        Some(format!("{} uses {impure}", source.modules[&mention.module].file))
    };
    source.mentions.iter().filter(is_held).filter_map(impurity).collect()
}

/// The shortest circle of imports through each file that is in one, outside tests.
pub fn circles(source: &Source) -> BTreeSet<String> {
    let mut imports: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for mention in source.mentions.iter().filter(|mention| !mention.is_test) {
        let used = match resolve(source, &mention.module, &mention.path) {
            Target::ItemOf(module) => module,
            Target::Module(module) if mention.is_reexport => module,
            Target::Module(_) | Target::Outside(_) => continue,
        };
        let [from, to] = [&mention.module, &used].map(|module| source.modules[module].file.as_str());
        if from != to {
            imports.entry(from).or_default().insert(to);
        }
    }
    let describe = |mut circle: Vec<&str>| {
        let first = (0..circle.len()).min_by_key(|index| circle[*index]).unwrap();
        circle.rotate_left(first);
        format!("{} -> {}", circle.join(" -> "), circle[0])
    };
    imports.keys().filter_map(|file| shortest_circle(&imports, file)).map(describe).collect()
}

fn shortest_circle<'a>(
    imports: &BTreeMap<&'a str, BTreeSet<&'a str>>,
    start: &'a str,
) -> Option<Vec<&'a str>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for &next in imports.get(route[route.len() - 1]).into_iter().flatten() {
            if next == start {
                return Some(route);
            }
            if seen.insert(next) {
                routes.push_back([&route[..], &[next]].concat());
            }
        }
    }
    None
}
