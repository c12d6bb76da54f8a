//! Each format against examples from its source, and against any bytes.

#![cfg(test)]

mod board;
mod c_encoder;
mod invariants;
mod json;
mod lines;
mod load_registers;
mod load_text;
mod natnet;
mod thrust;
mod vicon;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

/// A property test that tries the same cases every time.
fn seeded() -> Config {
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Any bytes, or a good message with a few bytes changed or dropped, which gets further into a parser.
fn noise_or_damaged(good: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edits = vec(any::<(Index, Option<u8>)>(), 0..4);
    let damaged = (proptest::sample::select(good), edits).prop_map(|(mut bytes, edits)| {
        for (index, replacement) in edits {
            if !bytes.is_empty() {
                let at = index.index(bytes.len());
                bytes.splice(at..=at, replacement);
            }
        }
        bytes
    });
    prop_oneof![1 => vec(any::<u8>(), 0..1500), 3 => damaged]
}
