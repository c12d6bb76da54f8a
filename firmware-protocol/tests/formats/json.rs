use firmware_protocol::Error;
use firmware_protocol::lines::MAX_LINE_BYTES;
use firmware_protocol::pose::PlanarPose;
use firmware_protocol::pose::json::{Frame, decode, encode};
use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::prelude::*;

use crate::{invariants, noise_or_damaged, seeded};

const SEEN: &[&str] = &[
    r#"{"frame": 7, "x": 0.1, "y": -2e-1, "yaw": 0}"#,
    r#"{"yaw":0.0,"valid":true,"t":null,"y":-0.2,"x":1E-1,"frame":7}"#,
    "\u{feff} {\"frame\":7,\r\n\t\"x\":0.1,\"y\":-0.2,\"yaw\":0}\r\n\0",
    r#"{"info":{"name":"a \"nan\" }","x":[1,[2],{}]},"frame":7,"x":0.1,"y":-0.2,"yaw":0,"z":NaN}"#,
];

#[test]
fn reads_what_senders_write() {
    let pose = Some(PlanarPose { x_m: 0.1, y_m: -0.2, yaw_rad: 0.0 });
    for text in SEEN {
        assert_eq!(decode(text.as_bytes()), Ok(Frame { number: 7, time_s: None, pose }), "{text}");
    }
}

#[test]
fn every_way_of_being_lost() {
    for text in [
        r#"{"frame":7,"valid":false}"#,
        r#"{"frame":7,"x":0.1,"y":0.2,"yaw":0.3,"valid":false}"#,
        r#"{"frame":7,"x":0,"y":-0.0,"yaw":0}"#,
        r#"{"frame":7,"x":null,"y":0.2,"yaw":0.3}"#,
        r#"{"frame":7,"x":0.1,"y":NaN,"yaw":0.3,"valid":true}"#,
        r#"{"frame":7,"x":0.1,"y":-nan,"yaw":-Infinity}"#,
        r#"{"frame":7,"x":1e999,"y":0.2,"yaw":0.3}"#,
    ] {
        assert_eq!(decode(text.as_bytes()), Ok(Frame { number: 7, time_s: None, pose: None }), "{text}");
    }
}

#[test]
fn the_origin_is_a_pose_when_declared_valid() {
    assert!(decode(br#"{"frame":7,"x":0,"y":0,"yaw":0,"valid":true}"#).unwrap().pose.is_some());
}

#[test]
fn mistakes_are_refused() {
    for text in [
        "",
        "[7,0,true,0.1,0.2,0.3]",
        r#"{"x":0.1,"y":0.2,"yaw":0.3}"#,
        r#"{"frame":7,"X":0.1,"y":0.2,"yaw":0.3}"#,
        r#"{"frame":7,"x":"0.1","y":0.2,"yaw":0.3}"#,
        r#"{"frame":7,"x":0.1,"x":0.5,"y":0.2,"yaw":0.3}"#,
        r#"{"frame":7,"x":0.1,"y":0.2,"yaw":0.3"#,
        r#"{"frame":7,"x":0.1,"y":0.2,"yaw":0.3}{"#,
        r#"{"frame":-7,"valid":false}"#,
        r#"{"frame":99999999999999999999,"valid":false}"#,
    ] {
        assert_eq!(decode(text.as_bytes()), Err(Error::Malformed), "{text}");
    }
}

#[test]
fn size_and_depth_are_bounded() {
    let nested = |depth| format!(r#"{{"a":{}"#, "[".repeat(depth));
    assert_eq!(decode(nested(MAX_LINE_BYTES - 5).as_bytes()), Err(Error::Malformed));
    assert_eq!(decode(nested(60_000).as_bytes()), Err(Error::TooLong));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes(text in noise_or_damaged(SEEN.iter().map(|&text| text.into()).collect())) {
        invariants::json(&text);
    }

    #[test]
    fn any_pose_reads_back_exactly(
        number: u64,
        [time_s, x_m, y_m, yaw_rad] in prop::array::uniform4(POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO),
    ) {
        let frame = Frame { number, time_s: Some(time_s), pose: Some(PlanarPose { x_m, y_m, yaw_rad }) };
        prop_assert_eq!(decode(encode(&frame, &mut [0; 256])?), Ok(frame));
    }
}
