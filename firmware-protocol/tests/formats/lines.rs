use firmware_protocol::Error;
use firmware_protocol::lines::{LineSplitter, MAX_LINE_BYTES};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{invariants, seeded};

fn feed(splitter: &mut LineSplitter, read: &[u8]) -> Vec<Result<Vec<u8>, Error>> {
    read.iter().filter_map(|&byte| Some(splitter.push(byte)?.map(Vec::from))).collect()
}

#[test]
fn a_line_is_given_without_waiting_for_the_line_feed() {
    let mut splitter = LineSplitter::new();
    assert_eq!(feed(&mut splitter, b"8.16\r"), [Ok(b"8.16".to_vec())]);
    assert_eq!(feed(&mut splitter, b"\n"), []);
}

#[test]
fn the_longest_line_is_kept() {
    let line = vec![b'1'; MAX_LINE_BYTES];
    assert_eq!(feed(&mut LineSplitter::new(), &[&line[..], b"\n"].concat()), [Ok(line)]);
}

#[test]
fn an_endless_line_is_reported_once_and_its_tail_is_no_line() {
    let mut splitter = LineSplitter::new();
    assert_eq!(feed(&mut splitter, &vec![b'1'; 1_000_000]), [Err(Error::TooLong)]);
    assert_eq!(feed(&mut splitter, b"8.16\n2\n"), [Ok(b"2".to_vec())]);
    assert!(size_of::<LineSplitter>() <= MAX_LINE_BYTES + 16);
}

#[test]
fn joining_in_mid_line_can_drop_the_fragment() {
    let mut splitter = LineSplitter::new();
    splitter.skip_line();
    assert_eq!(feed(&mut splitter, b"8.16\r\n108.16\r\n"), [Ok(b"108.16".to_vec())]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(bytes in prop_oneof![vec(any::<u8>(), 0..3000), vec(14u8.., 1000..1100)]) {
        invariants::lines(&bytes);
    }

    #[test]
    fn any_endings_and_any_split(lines in vec(("[ -~]{1,40}", "\r|\n|\r\n"), 0..20), read_bytes in 1..64usize) {
        let stream: String = lines.iter().map(|(line, ending)| format!("{line}{ending}")).collect();
        let mut splitter = LineSplitter::new();
        let found: Vec<_> = stream.as_bytes().chunks(read_bytes).flat_map(|read| feed(&mut splitter, read)).collect();
        prop_assert_eq!(found, lines.into_iter().map(|(line, _)| Ok(line.into_bytes())).collect::<Vec<_>>());
    }
}
