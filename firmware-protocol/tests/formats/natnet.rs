use firmware_protocol::Error;
use firmware_protocol::pose::natnet::{self, Body, Packet, Pose, ServerInfo, Version};
use proptest::prelude::*;

use crate::{invariants, noise_or_damaged, seeded};

const POSE: Pose = Pose { position_m: [0.25, 1.5, -0.75], quaternion_xyzw: [0.0, 0.6, 0.0, -0.8] };

fn packet(id: u16, payload: &[u8]) -> Vec<u8> {
    [&id.to_le_bytes(), &(payload.len() as u16).to_le_bytes(), payload].concat()
}

fn body(id: i32, pose: Pose, flags: u16) -> Vec<u8> {
    let numbers = pose.position_m.into_iter().chain(pose.quaternion_xyzw).chain([0.0005]);
    id.to_le_bytes()
        .into_iter()
        .chain(numbers.flat_map(f32::to_le_bytes))
        .chain(flags.to_le_bytes())
        .collect()
}

/// Frame 162734, with two marker sets and three loose markers before the bodies.
fn frame(with_sizes: bool, bodies: &[Vec<u8>]) -> Vec<u8> {
    let section = |count: usize, items: &[u8]| {
        let size = (items.len() as i32).to_le_bytes();
        [&(count as i32).to_le_bytes()[..], if with_sizes { &size[..] } else { &[] }, items].concat()
    };
    let sets = [&b"floater\0\x02\0\0\0"[..], &[0x3e; 24], b"all\0\0\0\0\0"].concat();
    let sections = [section(2, &sets), section(3, &[0x3f; 36]), section(bodies.len(), &bodies.concat())];
    packet(7, &[&162_734_i32.to_le_bytes(), &sections.concat()[..], b"later sections"].concat())
}

fn read(datagram: &[u8], version: &str) -> Result<(u32, Vec<Body>), Error> {
    let Packet::Frame(payload) = natnet::decode(datagram)? else { panic!("not a frame") };
    payload.decode(version.parse()?).map(|frame| (frame.number, frame.bodies().collect()))
}

#[test]
fn section_sizes_begin_with_4_1() {
    let expected = vec![Body { id: 1, pose: None }, Body { id: 2, pose: Some(POSE) }];
    for (version, with_sizes) in
        [("3", false), ("3.1", false), ("4.0", false), ("4.1.0.0", true), ("4.4", true)]
    {
        let datagram = frame(with_sizes, &[body(1, POSE, 0), body(2, POSE, 3)]);
        assert_eq!(read(&datagram, version), Ok((162_734, expected.clone())), "{version}");
    }
}

#[test]
fn the_wrong_version_is_an_error() {
    let bodies = [body(2, POSE, 1)];
    assert!(read(&frame(true, &bodies), "3.0").is_err());
    assert!(read(&frame(false, &bodies), "4.1").is_err());
    for version in ["2.10", "5.0"] {
        assert_eq!(read(&frame(false, &bodies), version), Err(Error::UnsupportedVersion));
    }
    for text in ["", "4.", "v4", "4.1.0.0.0", "4.256"] {
        assert_eq!(text.parse::<Version>(), Err(Error::Malformed));
    }
}

#[test]
fn a_tracked_flag_does_not_make_nonsense_a_pose() {
    for pose in [
        Pose { position_m: [0.0; 3], quaternion_xyzw: [0.0; 4] },
        Pose { quaternion_xyzw: [0.0; 4], ..POSE },
        Pose { quaternion_xyzw: [f32::NAN, 0.0, 0.0, 1.0], ..POSE },
        Pose { position_m: [0.0, f32::INFINITY, 0.0], ..POSE },
    ] {
        assert_eq!(read(&frame(false, &[body(2, pose, 1)]), "3.0").unwrap().1, [Body { id: 2, pose: None }]);
    }
}

#[test]
fn every_cut_is_refused() {
    let datagram = frame(true, &[body(2, POSE, 1)]);
    for length in 0..datagram.len() {
        assert_eq!(read(&datagram[..length], "4.1"), Err(Error::Truncated));
    }
}

#[test]
fn absurd_counts_are_refused() {
    for count in [-1, i32::MAX] {
        for place in 1..4 {
            let mut words = [0; 4];
            words[place] = count;
            assert!(read(&packet(7, words.map(i32::to_le_bytes).as_flattened()), "3.0").is_err());
        }
    }
}

#[test]
fn the_end_of_a_frame_has_its_time_and_says_whether_it_is_live() {
    for (version, precise_time_bytes) in [("3.0", 0), ("4.1", 8)] {
        let start = &frame(precise_time_bytes > 0, &[body(2, POSE, 1)])[4..];
        for (flags, is_recorded) in [(0b011, false), (0b100, true)] {
            let times =
                [&[0; 8][..], &1356.125_f64.to_le_bytes(), &vec![7; 24 + precise_time_bytes]].concat();
            let datagram = packet(7, &[start, &times, &[flags, 0], &[0; 4]].concat());
            let Ok(Packet::Frame(payload)) = natnet::decode(&datagram) else { panic!("not a frame") };
            let frame = payload.decode(version.parse().unwrap()).unwrap();
            assert_eq!((frame.time_s, frame.is_recorded), (Some(1356.125), is_recorded));
        }
    }
}

#[test]
fn the_handshake() {
    assert_eq!(natnet::CONNECT, packet(0, &[&b"Ping"[..], &[0; 267]].concat()));
    assert_eq!(natnet::decode(natnet::CONNECT), Ok(Packet::Connect));
    assert_eq!(natnet::decode(natnet::KEEP_ALIVE), Ok(Packet::KeepAlive));
    assert_eq!(natnet::decode(&packet(5, b"models")), Ok(Packet::Other));

    let payload =
        [&[b'M'; 256][..], &[3, 1, 0, 0], &[4, 2, 0, 0], &[9; 8], &[0xe7, 5, 1, 239, 255, 42, 99]].concat();
    let version = Version { major: 4, minor: 2 };
    let multicast = ServerInfo { version, data_port: 1511, multicast_group: Some(natnet::MULTICAST_GROUP) };
    assert_eq!(natnet::decode(&packet(1, &payload)), Ok(Packet::ServerInfo(multicast)));
    for info in [multicast, ServerInfo { multicast_group: None, ..multicast }] {
        let mut buffer = [0; 283];
        assert_eq!(
            natnet::encode_server_info(&info, &mut buffer).and_then(natnet::decode),
            Ok(Packet::ServerInfo(info))
        );
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(datagram in noise_or_damaged([false, true].map(|sizes| frame(sizes, &[body(2, POSE, 1)])).into())) {
        invariants::natnet(&datagram);
    }
}
