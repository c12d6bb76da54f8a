//! The floater's end of the thrusters' link.

use std::net::UdpSocket;

use firmware_protocol::thrust::{self, MAX_DATAGRAM_BYTES, Thrusters};

use crate::signals::Thrust;

pub struct EmulatedThrusters {
    socket: UdpSocket,
    thrusters: Thrusters,
}

impl EmulatedThrusters {
    pub fn new(socket: UdpSocket) -> Self {
        Self { socket, thrusters: Thrusters::default() }
    }

    /// Acknowledges the pulses that have arrived, and returns the active thrust.
    pub fn step(&mut self, now_s: f64) -> Thrust {
        let (now_ms, mut buffer) = ((now_s * 1e3).round() as u64 as u32, [0; 2 * MAX_DATAGRAM_BYTES]);
        while let Ok((length, sender)) = self.socket.recv_from(&mut buffer) {
            if let Some(answer) = self.thrusters.receive(&buffer[..length], now_ms) {
                let _ = self.socket.send_to(thrust::encode(&answer, &mut buffer).unwrap_or_default(), sender);
            }
        }
        self.thrusters.firing(now_ms).map_or(Thrust::OFF, |pulse| Thrust {
            force_n: pulse.force_n.map(f64::from),
            torque_n_m: pulse.torque_n_m.into(),
        })
    }
}
