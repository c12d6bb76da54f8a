//! The camera's driver.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use firmware_protocol::pose::natnet;
use tokio::time::MissedTickBehavior;
use triple_buffer::Input;

use super::error::Unseen;
use super::frames::{Frame, FrameDecoder};
use super::lateness::Lateness;
use super::port::{MAX_DATAGRAM_BYTES, SensorPort};
use super::track::Track;
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::plan::{CameraPlan, PoseFormat, Source};
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::worker::Driver;
use crate::signals::{Device, PoseSample, Stamped};

const KEEP_ALIVE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct TimedPose {
    pub sample: PoseSample,
    /// How much the frame's latency exceeds the lowest seen so far.
    pub late_s: f64,
}

pub struct Camera {
    plan: CameraPlan,
    context: Arc<DriverContext>,
    poses: Input<Option<TimedPose>>,
    floater: Track,
    lateness: Lateness,
    bodies: Vec<(Track, Input<Option<PoseSample>>)>,
}

impl Camera {
    /// Creates the driver. `bodies` receive the poses of the plan's additional bodies.
    pub fn new(
        plan: CameraPlan,
        context: Arc<DriverContext>,
        poses: Input<Option<TimedPose>>,
        bodies: Vec<Input<Option<PoseSample>>>,
    ) -> Self {
        let bodies = bodies.into_iter().map(|poses| (Track::default(), poses)).collect();
        Self { plan, context, poses, floater: Track::default(), lateness: Lateness::default(), bodies }
    }

    async fn listen(&mut self) -> Result<Infallible, PortError> {
        let server = match (&self.plan.format, &self.plan.source) {
            (PoseFormat::Natnet { server: Some(server), .. }, Source::Udp { listen, .. }) => {
                let found = tokio::net::lookup_host(server).await.ok();
                let found =
                    found.and_then(|mut found| found.find(|address| address.is_ipv4() == listen.is_ipv4()));
                Some(found.ok_or_else(|| PortError::UnknownServer { server: server.clone() })?)
            }
            _ => None,
        };
        let mut source = self.plan.source.clone();
        let mut port = SensorPort::open(&source).await?;
        self.context.set_connection(Device::Camera, None);

        let mut decoder = FrameDecoder::new(self.plan.format.clone());
        let mut body_decoders = Vec::from_iter(self.plan.bodies.iter().cloned().map(FrameDecoder::new));
        let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
        let mut ticks = tokio::time::interval(KEEP_ALIVE);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut is_streaming = false;
        loop {
            tokio::select! {
                bytes = port.receive(&mut buffer) => {
                    let bytes = bytes?;
                    self.deliver_bodies(&mut body_decoders, bytes, port.is_datagrams());
                    for decoded in decoder.decode(bytes, port.is_datagrams()) {
                        match decoded {
                            Ok(frame) => is_streaming |= self.deliver(frame),
                            Err(why) => self.context.reject(Device::Camera, why),
                        }
                    }
                    let announced = decoder.server.zip(server).and_then(|(info, server)| self.announced_source(info, server));
                    if let Some(announced) = announced.filter(|announced| *announced != source) {
                        // Close the old socket first, because the new one may use the same port.
                        drop(port);
                        port = SensorPort::open(&announced).await?;
                        source = announced;
                    }
                }
                _ = ticks.tick(), if server.is_some() => {
                    // Connect again if frames have stopped, because a restarted server has forgotten its
                    // clients.
                    let is_known = std::mem::take(&mut is_streaming) && decoder.server.is_some();
                    port.request(if is_known { natnet::KEEP_ALIVE } else { natnet::CONNECT }, server).await;
                }
            }
        }
    }

    /// The multicast source that a NatNet server announces, if it announces one.
    fn announced_source(&self, info: natnet::ServerInfo, server: SocketAddr) -> Option<Source> {
        let Source::Udp { listen, .. } = self.plan.source else { return None };
        let group = info.multicast_group.filter(|group| group.is_multicast())?;
        let interface =
            if listen.ip().is_unspecified() { interface_toward(server, listen.ip())? } else { listen.ip() };
        Some(Source::Udp { listen: SocketAddr::new(interface, info.data_port), group: Some(group) })
    }

    /// Delivers the additional bodies' poses. Errors are ignored here, because the floater's decoder already
    /// counts them.
    fn deliver_bodies(&mut self, decoders: &mut [FrameDecoder], bytes: &[u8], is_datagram: bool) {
        for (decoder, (track, poses)) in decoders.iter_mut().zip(&mut self.bodies) {
            for frame in decoder.decode(bytes, is_datagram).into_iter().flatten() {
                let at_s = self.context.clock.now_s();
                if let Ok(value) = track.follow(&frame, &self.plan.frame, at_s) {
                    poses.write(Some(Stamped { at_s, value }));
                }
            }
        }
    }

    /// Delivers the floater's pose to the cycle, and returns whether the frame was new.
    fn deliver(&mut self, frame: Frame) -> bool {
        let at_s = self.context.clock.now_s();
        let pose = match self.floater.follow(&frame, &self.plan.frame, at_s) {
            Ok(pose) => pose,
            Err(why) => {
                self.context.reject(Device::Camera, why);
                return false;
            }
        };
        let sighting = frame.sighting.as_ref().ok().copied();
        let late_s = self.lateness.measure_s(frame.time_s, at_s);
        self.poses.write(Some(TimedPose { sample: Stamped { at_s, value: pose }, late_s }));

        let mut table = self.context.table();
        let health = table.health(Device::Camera);
        health.heard(at_s);
        health.has_wrong_up = sighting.is_some_and(|sighting| self.plan.frame.contradicts_up(sighting));
        health.trouble = pose.is_none().then(|| frame.sighting.err().unwrap_or(Unseen::Hidden).to_string());
        true
    }
}

/// This computer's address on the network that reaches `server`. Finding it sends no packet.
fn interface_toward(server: SocketAddr, any: IpAddr) -> Option<IpAddr> {
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(server).and_then(|()| socket.local_addr()).ok().map(|address| address.ip())
}

impl Driver for Camera {
    async fn run(&mut self) -> PortError {
        let Err(trouble) = self.listen().await;
        trouble
    }

    fn ended(&mut self, trouble: PortError) {
        self.context.set_connection(Device::Camera, Some(&trouble));
    }
}
