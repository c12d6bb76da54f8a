//! What must hold for any input. The property tests and the fuzz targets share these.

use firmware_protocol::board::{self, Message};
use firmware_protocol::lines::{LineSplitter, MAX_LINE_BYTES};
use firmware_protocol::load::{Preset, Reading, RegisterLayout, RegisterType, TextFormat, Unit, WordOrder};
use firmware_protocol::pose::natnet::{self, Packet, Version};
use firmware_protocol::pose::{json, vicon};
use firmware_protocol::thrust;

/// The splitter agrees with splitting the whole stream at once, and reads a line that follows it.
pub fn lines(bytes: &[u8]) {
    let stream = [bytes, b"\nnext\n"].concat();
    let mut splitter = LineSplitter::new();
    let found: Vec<_> =
        stream.iter().filter_map(|&byte| Some(splitter.push(byte)?.ok().map(Vec::from))).collect();
    let expected: Vec<_> = stream
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| !line.is_empty())
        .map(|line| (line.len() <= MAX_LINE_BYTES).then(|| line.to_vec()))
        .collect();
    assert_eq!(found, expected);
}

fn assert_usable(reading: Reading) {
    if let Reading::Value(sample) = reading {
        assert!(
            sample.value.is_finite() && sample.resolution.is_finite() && sample.resolution > 0.0,
            "{sample:?}"
        );
    }
}

/// Values are usable, and nothing in front of a banner hides it.
pub fn load_text(line: &[u8]) {
    let restarted = [line, b"Starting..."].concat();
    for preset in Preset::ALL {
        assert_usable(preset.decode(line));
        assert_eq!(preset.decode(&restarted), Reading::Banner);
    }
    let plain = TextFormat::new(Unit::Gram);
    for format in [plain, plain.with_prefix("F=")] {
        assert_usable(format.decode(line));
        for (separator, index) in [(',', 1), (' ', 0), (' ', 2), ('°', 1)] {
            assert_usable(format.with_field(separator, index).decode(line));
        }
    }
}

/// Values are usable.
pub fn load_registers(bytes: &[u8]) {
    let words: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
    let value = |kind, order| RegisterLayout::Value { address: 0, kind, order };
    for layout in [
        RegisterLayout::LaumasGross,
        RegisterLayout::LaumasNet,
        value(RegisterType::I32, WordOrder::LowFirst),
        value(RegisterType::F32, WordOrder::HighFirst),
    ] {
        assert_usable(layout.decode(&words, Unit::Counts));
    }
}

/// What is read is written and read back unchanged, which nothing non-finite would be.
pub fn json(text: &[u8]) {
    if let Ok(frame) = json::decode(text) {
        assert_eq!(json::decode(json::encode(&frame, &mut [0; 256]).unwrap()), Ok(frame));
    }
}

/// Poses are finite, and survive being written and read back.
pub fn natnet(datagram: &[u8]) {
    let Ok(Packet::Frame(payload)) = natnet::decode(datagram) else { return };
    for version in [Version { major: 3, minor: 0 }, Version { major: 4, minor: 1 }] {
        for body in payload.decode(version).iter().flat_map(natnet::Frame::bodies) {
            if let Some(pose) = body.pose {
                assert!(pose.position_m.iter().chain(&pose.quaternion_xyzw).all(|number| number.is_finite()));
            }
            let mut buffer = [0; 126 + 38];
            let again = natnet::encode_frame(version, 0, &[body], &mut buffer).and_then(natnet::decode);
            let Ok(Packet::Frame(again)) = again else { panic!("{again:?}") };
            assert!(again.decode(version).unwrap().bodies().eq([body]));
        }
    }
}

/// Poses are finite, and survive being written and read back.
pub fn vicon(datagram: &[u8]) {
    for object in vicon::decode(datagram).iter().flat_map(vicon::Frame::objects) {
        if let Some(pose) = object.pose {
            assert!(pose.position_mm.iter().chain(&pose.euler_xyz_rad).all(|number| number.is_finite()));
        }
        assert!(
            vicon::encode(0, &[object], &mut [0; 80]).and_then(vicon::decode).unwrap().objects().eq([object])
        );
    }
}

/// Numbers are finite, and the very next frame is read whatever came before.
pub fn board(bytes: &[u8]) {
    let next = board::Frame { sequence: 1, time_us: 2, message: Message::Counts(3) };
    let stream = [bytes, board::encode(&next, &mut [0; board::MAX_FRAME_BYTES]).unwrap()].concat();
    let mut decoder = board::Decoder::new();
    let frames: Vec<_> = stream.iter().filter_map(|&byte| decoder.push(byte)).collect();
    assert_eq!(frames.last(), Some(&Ok(next)));
    for frame in frames.into_iter().flatten() {
        match frame.message {
            Message::Newtons(newtons) => assert!(newtons.is_finite()),
            Message::Pose(Some(pose)) => assert!((pose.x_m + pose.y_m + pose.yaw_rad).is_finite()),
            other => other.load().into_iter().for_each(assert_usable),
        }
    }
}

/// Wraps any contents in a good CRC and COBS, to reach the code behind them.
pub fn seal_board_frame(contents: &[u8]) -> Vec<u8> {
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(contents);
    let mut wire = vec![0];
    for run in [contents, &crc.to_le_bytes()].concat().split(|&byte| byte == 0) {
        wire.push((run.len() + 1) as u8);
        wire.extend(run);
    }
    wire.push(0);
    wire
}

/// What decodes is written back as it came, and fires for half a second at most.
pub fn thrust(datagram: &[u8]) {
    if let Ok(message) = thrust::decode(datagram) {
        assert_eq!(thrust::encode(&message, &mut [0; thrust::MAX_DATAGRAM_BYTES]), Ok(datagram));
    }
    let mut thrusters = thrust::Thrusters::default();
    thrusters.receive(datagram, 0);
    assert_eq!(thrusters.firing(500), None);
}
