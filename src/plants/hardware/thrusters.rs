//! The floater's thrusters, over UDP.
//!
//! The cycle's own thread sends each pulse, without blocking. No other thread repeats one, so the thrust ends when
//! the cycle does.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use firmware_protocol::thrust::{self, MAX_DATAGRAM_BYTES, Message, Pulse};

use crate::settings::{Bench, Problem, Thrusters};
use crate::signals::{Thrust, Vec2};

const ADDRESS_KEY: &str = "floater.thrusters.address";
/// A pulse's duration in loop periods. It covers the loss of the next two pulses, and with `SHORTEST_PULSE_S`
/// the jitter of a wireless link.
const PULSE_PERIODS: f64 = 3.0;
const SHORTEST_PULSE_S: f64 = 0.1;
/// The most acknowledgements read in one cycle, which bounds its work.
const MAX_ANSWERS_PER_CYCLE: usize = 16;

/// The UDP link to the thrusters, which also tracks whether they answer.
pub struct ThrusterLink {
    socket: UdpSocket,
    limits: Thrusters,
    duration_ms: u16,
    /// The number of pulses that may go unanswered.
    patience: u32,
    sent: u32,
    answered: Option<u32>,
}

impl ThrusterLink {
    /// The address in the bench file, or `None` for a floater without thrusters.
    pub fn address(bench: &Bench) -> Result<Option<SocketAddr>, Problem> {
        let Some(thrusters) = &bench.floater.thrusters else { return Ok(None) };
        let remedy = "give the address and port at which the floater listens, like \"192.168.1.40:5700\"";
        let text =
            thrusters.address.as_ref().ok_or_else(|| Problem::new(ADDRESS_KEY, "it is not set", remedy))?;
        let address = text.parse().ok().filter(|address: &SocketAddr| address.port() != 0);
        let what = || format!("{text:?} is not an IP address and a port");
        address.map(Some).ok_or_else(|| Problem::new(ADDRESS_KEY, what(), remedy))
    }

    /// Opens the link without sending anything. Returns `None` for a floater without thrusters.
    pub fn open(bench: &Bench) -> Result<Option<Self>, Problem> {
        let Some((address, limits)) = Self::address(bench)?.zip(bench.floater.thrusters.clone()) else {
            return Ok(None);
        };
        let socket = connect(address).map_err(|error| {
            Problem::new(
                ADDRESS_KEY,
                format!("{address} cannot be reached: {error}"),
                "check it, and this computer's network",
            )
        })?;
        Ok(Some(Self {
            socket,
            limits,
            duration_ms: ((PULSE_PERIODS * bench.period_s()).max(SHORTEST_PULSE_S) * 1e3).round() as u16,
            patience: (bench.limits.drive_age_s / bench.period_s()).ceil() as u32,
            sent: 0,
            answered: None,
        }))
    }

    /// Sends one pulse. The cycle has already limited the thrust, and it is limited again here as a last
    /// safety check.
    pub fn send(&mut self, thrust: Thrust) {
        let is_finite = (Vec2::from(thrust.force_n).norm() + thrust.torque_n_m).is_finite();
        let Thrust { force_n, torque_n_m } = if is_finite { thrust } else { Thrust::OFF };
        let Thrusters { max_force_n, max_torque_n_m, .. } = self.limits;
        self.sent = self.sent.wrapping_add(1);
        let pulse = Pulse {
            sequence: self.sent,
            duration_ms: self.duration_ms,
            force_n: Vec2::from(force_n).cap_magnitude(max_force_n).cast().into(),
            torque_n_m: torque_n_m.max(-max_torque_n_m).min(max_torque_n_m) as f32,
        };
        if let Ok(datagram) = thrust::encode(&Message::Pulse(pulse), &mut [0; MAX_DATAGRAM_BYTES]) {
            // A failed send shows up as an unanswered pulse.
            let _ = self.socket.send(datagram);
        }
    }

    /// Reads the pending acknowledgements, and returns whether no recent pulse has been acknowledged.
    pub fn is_silent(&mut self) -> bool {
        let (sent, mut buffer) = (self.sent, [0; MAX_DATAGRAM_BYTES]);
        let age = |answered: Option<u32>| answered.map_or(u32::MAX, |sequence| sent.wrapping_sub(sequence));
        for _ in 0..MAX_ANSWERS_PER_CYCLE {
            let Ok(length) = self.socket.recv(&mut buffer) else { break };
            if let Ok(Message::Acknowledge { sequence }) = thrust::decode(&buffer[..length])
                && age(Some(sequence)) < age(self.answered)
            {
                self.answered = Some(sequence);
            }
        }
        age(self.answered) > self.patience
    }
}

impl Drop for ThrusterLink {
    fn drop(&mut self) {
        self.send(Thrust::OFF);
    }
}

fn connect(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = if address.is_ipv4() {
        UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))
    } else {
        UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))
    }?;
    socket.connect(address)?;
    socket.set_nonblocking(true).map(|()| socket)
}
