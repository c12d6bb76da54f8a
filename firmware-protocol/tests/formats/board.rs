use firmware_protocol::Error;
use firmware_protocol::board::{Decoder, Frame, MAX_FRAME_BYTES, Message, encode};
use firmware_protocol::pose::PlanarPose;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::invariants::{self, seal_board_frame};
use crate::{noise_or_damaged, seeded};

/// Each vector's description and bytes.
pub fn vectors() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let lines = include_str!("../../vectors/board.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| {
        let (description, hex) = line.split_once(" = ").unwrap();
        (description, hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect())
    })
}

/// The frame of a description such as `counts 1 12500 81234`.
pub fn described(description: &str) -> Frame {
    let words: Vec<_> = description.split(' ').collect();
    let single = |index: usize| words[index].parse::<f32>().unwrap();
    let message = match words[0] {
        "boot" => Message::Boot,
        "counts" => Message::Counts(words[3].parse().unwrap()),
        "newtons" => Message::Newtons(single(3)),
        "overload" => Message::Overload,
        "sensor-error" => Message::SensorError,
        "pose" => Message::Pose(Some(PlanarPose {
            x_m: single(3).into(),
            y_m: single(4).into(),
            yaw_rad: single(5).into(),
        })),
        "pose-lost" => Message::Pose(None),
        other => panic!("unknown kind {other}"),
    };
    Frame { sequence: words[1].parse().unwrap(), time_us: words[2].parse().unwrap(), message }
}

pub fn decode_all(stream: &[u8]) -> Vec<Result<Frame, Error>> {
    let mut decoder = Decoder::new();
    stream.iter().filter_map(|&byte| decoder.push(byte)).collect()
}

#[test]
fn agrees_with_the_vectors_both_ways() {
    assert_eq!(vectors().count(), 12);
    for (description, wire) in vectors() {
        let frame = described(description);
        assert_eq!(decode_all(&wire), [Ok(frame)]);
        assert_eq!(encode(&frame, &mut [0; MAX_FRAME_BYTES]), Ok(&*wire));
    }
}

#[test]
fn no_flipped_bit_gets_through() {
    for (_, wire) in vectors() {
        for bit in 0..wire.len() * 8 {
            let mut damaged = wire.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(decode_all(&damaged).iter().all(Result::is_err));
        }
    }
}

#[test]
fn later_editions_and_bad_payloads() {
    let nan = f32::NAN.to_le_bytes();
    for (version, kind, payload, expected) in [
        (2, 1, &[][..], Err(Error::UnsupportedVersion)),
        (1, 99, &[1; 49], Ok(Message::Unknown)),
        (1, 99, &[1; 50], Err(Error::TooLong)),
        (1, 2, &[5, 0, 0, 0, 9, 9], Ok(Message::Counts(5))),
        (1, 2, &[5, 0, 0], Err(Error::Truncated)),
        (1, 3, &nan, Ok(Message::SensorError)),
        (1, 6, [nan; 3].as_flattened(), Ok(Message::Pose(None))),
    ] {
        let frames = decode_all(&seal_board_frame(&[&[version, kind, 0, 0, 0, 0, 0, 0], payload].concat()));
        assert_eq!(frames, [expected.map(|message| Frame { sequence: 0, time_us: 0, message })]);
    }
}

#[test]
fn memory_is_bounded() {
    assert_eq!(decode_all(&vec![1; 1_000_000]), [Err(Error::TooLong)]);
    assert!(size_of::<Decoder>() <= MAX_FRAME_BYTES + 16);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(bytes in noise_or_damaged(vectors().map(|(_, wire)| wire).collect())) {
        invariants::board(&bytes);
    }

    #[test]
    fn any_contents(kind in 0..9u8, rest in vec(any::<u8>(), 0..24)) {
        invariants::board(&seal_board_frame(&[&[1, kind], &rest[..]].concat()));
    }

    #[test]
    fn noise_between_frames_and_any_split_lose_none(
        noises in vec(vec(any::<u8>(), 0..100), 12),
        read_bytes in 1..64usize,
    ) {
        let stream: Vec<u8> = vectors().zip(noises).flat_map(|((_, wire), noise)| [noise, wire].concat()).collect();
        let mut decoder = Decoder::new();
        let mut frames = Vec::new();
        for read in stream.chunks(read_bytes) {
            frames.extend(read.iter().filter_map(|&byte| decoder.push(byte)?.ok()));
        }
        prop_assert!(frames.into_iter().eq(vectors().map(|(description, _)| described(description))));
    }
}
