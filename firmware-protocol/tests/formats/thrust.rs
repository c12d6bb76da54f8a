//! The thrusters' datagrams, against bytes from Python's `struct` and `zlib`.

use firmware_protocol::Error;
use firmware_protocol::thrust::{self, MAX_DATAGRAM_BYTES, Message, Pulse, Thrusters};
use proptest::prelude::*;

use crate::{invariants, noise_or_damaged, seeded};

const PULSE: Pulse = Pulse { sequence: 7, duration_ms: 100, force_n: [0.25, -0.5], torque_n_m: 1.0 / 512.0 };
const PULSE_BYTES: &[u8] = b"TT\x01\x01\x07\0\0\0\x64\0\0\0\x80\x3e\0\0\0\xbf\0\0\0\x3b\x28\xc5\x7d\xdf";
const ACKNOWLEDGE_BYTES: &[u8] = b"TT\x01\x02\x07\0\0\0\x8d\x57\x9f\x4f";

fn encoded(message: Message) -> Result<Vec<u8>, Error> {
    thrust::encode(&message, &mut [0; MAX_DATAGRAM_BYTES]).map(<[u8]>::to_vec)
}

#[test]
fn both_messages_have_the_specified_bytes() {
    for (message, bytes) in
        [(Message::Pulse(PULSE), PULSE_BYTES), (Message::Acknowledge { sequence: 7 }, ACKNOWLEDGE_BYTES)]
    {
        assert_eq!(encoded(message).unwrap(), bytes);
        assert_eq!(thrust::decode(bytes), Ok(message));
    }
}

#[test]
fn a_pulse_that_is_too_long_or_not_finite_cannot_be_written() {
    for pulse in [Pulse { duration_ms: 501, ..PULSE }, Pulse { torque_n_m: f32::NAN, ..PULSE }] {
        assert_eq!(encoded(Message::Pulse(pulse)), Err(Error::Unrepresentable));
    }
}

#[test]
fn an_overtaken_pulse_is_ignored_and_a_restarted_controller_is_heard() {
    let mut thrusters = Thrusters::default();
    let mut is_taken = |sequence, after_ms| {
        let datagram = encoded(Message::Pulse(Pulse { sequence, ..PULSE })).unwrap();
        thrusters.receive(&datagram, (u32::MAX - 15).wrapping_add(after_ms)).is_some()
    };
    assert!(is_taken(u32::MAX, 0) && is_taken(1, 10));
    assert!(!is_taken(0, 20) && !is_taken(1, 109));
    assert!(is_taken(0, 110));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_bytes_leave_anything_firing(bytes in noise_or_damaged(vec![PULSE_BYTES.to_vec(), ACKNOWLEDGE_BYTES.to_vec()])) {
        invariants::thrust(&bytes);
    }
}
