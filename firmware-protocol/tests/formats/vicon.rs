use firmware_protocol::Error;
use firmware_protocol::pose::vicon::{Object, Pose, decode, encode};
use proptest::prelude::*;

use crate::{invariants, noise_or_damaged, seeded};

const NUMBERS: [f64; 6] = [174.4, -734.3, 30.0, 0.01, -0.02, 1.5];
const FLOATER: Object = Object {
    name: b"floater",
    pose: Some(Pose { position_mm: [174.4, -734.3, 30.0], euler_xyz_rad: [0.01, -0.02, 1.5] }),
};

fn item(name: &str, numbers: [f64; 6]) -> Vec<u8> {
    [b"\0\x48\0", format!("{name:\0<24}").as_bytes(), numbers.map(f64::to_le_bytes).as_flattened()].concat()
}

fn datagram(items: &[Vec<u8>]) -> Vec<u8> {
    [vec![0x39, 0x30, 0, 0, items.len() as u8], items.concat()].concat()
}

#[test]
fn reads_objects_among_other_items_and_padding() {
    let full_name = "twenty-four-letters-long";
    let mut bytes = datagram(&[item(full_name, NUMBERS), vec![9, 2, 0, 1, 1], item("floater", NUMBERS)]);
    bytes.resize(256, 0);
    let frame = decode(&bytes).unwrap();
    assert_eq!(frame.number, 12345);
    assert!(frame.objects().eq([Object { name: full_name.as_bytes(), ..FLOATER }, FLOATER]));
}

#[test]
fn zeros_and_non_finite_numbers_are_lost() {
    for numbers in [[0.0; 6], [-0.0; 6], [1.0, 1.0, 1.0, 0.0, 0.0, f64::NAN]] {
        let bytes = datagram(&[item("floater", numbers)]);
        assert!(decode(&bytes).unwrap().objects().eq([Object { pose: None, ..FLOATER }]));
    }
}

#[test]
fn writes_the_same_layout() {
    let expected = datagram(&[item("floater", NUMBERS), item("hidden", [0.0; 6])]);
    assert_eq!(
        encode(12345, &[FLOATER, Object { name: b"hidden", pose: None }], &mut [0; 155]),
        Ok(&*expected)
    );
    assert_eq!(
        encode(0, &[Object { name: &[b'a'; 25], pose: None }], &mut [0; 99]),
        Err(Error::Unrepresentable)
    );
}

#[test]
fn every_cut_is_refused() {
    let bytes = datagram(&[item("floater", NUMBERS)]);
    for length in 0..bytes.len() {
        assert_eq!(decode(&bytes[..length]), Err(Error::Truncated));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(bytes in noise_or_damaged(vec![datagram(&[item("a", NUMBERS), item("b", [0.0; 6])])])) {
        invariants::vicon(&bytes);
    }
}
