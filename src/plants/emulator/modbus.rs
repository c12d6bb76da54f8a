//! Modbus TCP and RTU servers. They do their own framing, because they must be able to send faulty frames.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crc::{CRC_16_MODBUS, Crc};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

use super::ports::Ports;
use super::pty::{Pty, garbled};
use super::simulation::Simulation;
use crate::plants::hardware::locked;
use crate::plants::hardware::plan::{BusPlan, Endpoint, SerialPort};
use crate::signals::InjectionKind;

const CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_MODBUS);
/// An incomplete frame is discarded after this much silence.
const FRAME_TIMEOUT: Duration = Duration::from_millis(20);
const MAX_FRAME_BYTES: usize = 256;

#[derive(Clone)]
struct Server {
    bus: Arc<BusPlan>,
    simulation: Arc<Mutex<Simulation>>,
}

enum Response {
    Reply { bytes: Vec<u8>, late_by: Duration },
    Silence,
    HangUp,
}

pub fn serve(
    runtime: &Handle,
    bus: BusPlan,
    ports: &mut Ports,
    simulation: Arc<Mutex<Simulation>>,
) -> io::Result<()> {
    let _context = runtime.enter();
    let server = Server { bus: Arc::new(bus), simulation };
    match server.bus.endpoint.clone() {
        Endpoint::Tcp(address) => {
            runtime.spawn(server.accept(TcpListener::from_std(ports.take_listener(&address)?)?))
        }
        Endpoint::Rtu(port) => runtime.spawn(server.serve_rtu(Arc::new(Pty::open(&port)?), port)),
    };
    Ok(())
}

impl Server {
    fn respond(&self, unit: u8, request: &[u8], frame: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Response {
        let Some((device, _)) = self.bus.units().find(|own| own.1 == unit) else { return Response::Silence };
        let mut simulation = locked(&self.simulation);
        if simulation.injections.has(InjectionKind::Unplug, device) {
            return Response::HangUp;
        }
        if simulation.is_unresponsive(device) {
            return Response::Silence;
        }
        let bytes = frame(simulation.answer(&self.bus, unit, request));
        if simulation.injections.has(InjectionKind::LoseReplies, device) {
            return Response::Silence;
        }
        let late_s = simulation.injections.take(InjectionKind::LateReply, device).unwrap_or(0.0);
        simulation.make_unresponsive(device, late_s);
        Response::Reply {
            bytes: if simulation.injections.has(InjectionKind::Corrupt, device) {
                garbled(&bytes)
            } else {
                bytes
            },
            late_by: Duration::try_from_secs_f64(late_s).unwrap_or_default(),
        }
    }

    async fn accept(self, listener: TcpListener) -> io::Result<()> {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(self.clone().serve_tcp(stream))),
                Err(_) => sleep(FRAME_TIMEOUT).await,
            }
        }
    }

    async fn serve_tcp(self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        loop {
            let response = match self.bus.is_rtu() {
                true => self.take_rtu_frame(&mut stream).await?,
                false => self.take_tcp_frame(&mut stream).await?,
            };
            match response {
                Response::Reply { bytes, late_by } => {
                    if !late_by.is_zero() {
                        sleep(late_by).await;
                    }
                    stream.write_all(&bytes).await?;
                }
                Response::Silence => {}
                Response::HangUp => return Ok(()),
            }
        }
    }

    async fn take_tcp_frame(&self, stream: &mut TcpStream) -> io::Result<Response> {
        let mut header = [0; 7];
        stream.read_exact(&mut header).await?;
        let [id_high, id_low, 0, 0, 0, length @ 2..=254, unit] = header else { return Ok(Response::HangUp) };
        let mut request = vec![0; usize::from(length) - 1];
        stream.read_exact(&mut request).await?;
        let frame =
            |reply: Vec<u8>| [&[id_high, id_low, 0, 0, 0, reply.len() as u8 + 1, unit], &reply[..]].concat();
        Ok(self.respond(unit, &request, frame))
    }

    /// Handles one RTU frame over TCP. Like a serial server, it treats whatever arrives together as one
    /// frame.
    async fn take_rtu_frame(&self, stream: &mut TcpStream) -> io::Result<Response> {
        let mut buffer = [0; MAX_FRAME_BYTES];
        let length = stream.read(&mut buffer).await?;
        Ok(match (&buffer[..length], CRC.checksum(&buffer[..length])) {
            ([], _) => Response::HangUp,
            ([unit, request @ .., _, _], 0) => self.respond(*unit, request, |reply| rtu_frame(*unit, &reply)),
            _ => Response::Silence,
        })
    }

    async fn serve_rtu(self, pty: Arc<Pty>, port: SerialPort) -> io::Result<()> {
        let (mut frame, mut heard_at, mut replied_at) = (Vec::new(), Instant::now(), None::<Instant>);
        let (mut requests, mut buffer) = (pty.reader()?, [0; MAX_FRAME_BYTES]);
        loop {
            let length = requests.read(&mut buffer).await?;
            let bytes = &buffer[..length];
            if self.bus.echo {
                pty.send(bytes);
            }
            if heard_at.elapsed() > FRAME_TIMEOUT || frame.len() > MAX_FRAME_BYTES {
                frame.clear();
            }
            heard_at = Instant::now();
            frame.extend(bytes);
            // A frame that ends in its own CRC has a CRC of 0.
            let ([unit, request @ .., _, _], 0) = (&frame[..], CRC.checksum(&frame)) else { continue };
            let is_too_soon = replied_at.is_some_and(|at| at.elapsed().as_secs_f64() < self.bus.gap_s);
            if !is_too_soon
                && pty.is_at_right_baud()
                && let Response::Reply { bytes, late_by } =
                    self.respond(*unit, request, |reply| rtu_frame(*unit, &reply))
            {
                // A pty transfers instantly, so the transmission time is added here.
                let wire_s = port.wire_time_s(frame.len() + bytes.len()) + port.frame_gap_s();
                let (pty, delay) = (pty.clone(), Duration::from_secs_f64(wire_s) + late_by);
                if late_by.is_zero() {
                    // The timer rounds up to its next millisecond.
                    sleep(delay.saturating_sub(Duration::from_millis(1))).await;
                    replied_at = Some(Instant::now());
                    pty.send(&bytes);
                } else {
                    tokio::spawn(async move {
                        sleep(delay).await;
                        pty.send(&bytes);
                    });
                }
            }
            frame.clear();
        }
    }
}

fn rtu_frame(unit: u8, reply: &[u8]) -> Vec<u8> {
    let mut frame = [&[unit], reply].concat();
    frame.extend(CRC.checksum(&frame).to_le_bytes());
    frame
}
