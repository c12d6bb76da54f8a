//! The camera's driver.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use firmware_protocol::pose::natnet;
use tokio::time::MissedTickBehavior;
use triple_buffer::Input;

use super::error::{FrameError, Unseen};
use super::frames::{Frame, FrameDecoder};
use super::lateness::Lateness;
use super::order::FrameOrder;
use super::port::{MAX_DATAGRAM_BYTES, SensorPort};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::plan::{CameraPlan, PoseFormat, Source};
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::worker::Driver;
use crate::signals::{Device, Pose, PoseSample, Stamped};

const KEEP_ALIVE: Duration = Duration::from_millis(500);
/// A pose of all zeros is believed if the pose before it was this near, and turned no further.
const ORIGIN_STEP_M: f64 = 0.01;
const ORIGIN_STEP_RAD: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct TimedPose {
    pub sample: PoseSample,
    /// How much later it arrived than the camera's earliest frames.
    pub late_s: f64,
}

pub struct Camera {
    plan: CameraPlan,
    context: Arc<DriverContext>,
    poses: Input<Option<TimedPose>>,
    order: FrameOrder,
    lateness: Lateness,
    last_seen: Option<Pose>,
}

impl Camera {
    pub fn new(plan: CameraPlan, context: Arc<DriverContext>, poses: Input<Option<TimedPose>>) -> Self {
        Self {
            plan,
            context,
            poses,
            order: FrameOrder::default(),
            lateness: Lateness::default(),
            last_seen: None,
        }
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
        let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
        let mut ticks = tokio::time::interval(KEEP_ALIVE);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut is_streaming = false;
        loop {
            tokio::select! {
                bytes = port.receive(&mut buffer) => {
                    for decoded in decoder.decode(bytes?, port.is_datagrams()) {
                        match decoded {
                            Ok(frame) => is_streaming |= self.deliver(frame),
                            Err(why) => self.context.reject(Device::Camera, why),
                        }
                    }
                    let announced = decoder.server.zip(server).and_then(|(info, server)| self.announced_source(info, server));
                    if let Some(announced) = announced.filter(|announced| *announced != source) {
                        // Both may want the same port.
                        drop(port);
                        port = SensorPort::open(&announced).await?;
                        source = announced;
                    }
                }
                _ = ticks.tick(), if server.is_some() => {
                    // A server that restarted has forgotten its clients.
                    let is_known = std::mem::take(&mut is_streaming) && decoder.server.is_some();
                    port.request(if is_known { natnet::KEEP_ALIVE } else { natnet::CONNECT }, server).await;
                }
            }
        }
    }

    /// Where a NatNet server says that it sends its frames, if that is a multicast group.
    fn announced_source(&self, info: natnet::ServerInfo, server: SocketAddr) -> Option<Source> {
        let Source::Udp { listen, .. } = self.plan.source else { return None };
        let group = info.multicast_group.filter(|group| group.is_multicast())?;
        let interface =
            if listen.ip().is_unspecified() { interface_toward(server, listen.ip())? } else { listen.ip() };
        Some(Source::Udp { listen: SocketAddr::new(interface, info.data_port), group: Some(group) })
    }

    /// Says whether the frame was new.
    fn deliver(&mut self, frame: Frame) -> bool {
        let at_s = self.context.clock.now_s();
        // A frame that is another body's must not use up the number of the floater's.
        let is_numbered = !matches!(frame.sighting, Err(Unseen::Absent { .. } | Unseen::Ambiguous(_)));
        if is_numbered && !self.order.accepts(frame.number, frame.bits, at_s) {
            self.context.reject(Device::Camera, FrameError::NotNew(frame.number));
            return false;
        }
        let sighting = frame.sighting.as_ref().ok().copied();
        let pose = sighting.and_then(|sighting| self.plan.frame.to_bench(sighting));
        let pose = pose
            .filter(|&pose| !frame.is_all_zero || self.last_seen.is_none_or(|last| is_a_step(last, pose)));
        self.last_seen = pose.or(self.last_seen);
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

fn is_a_step(from: Pose, to: Pose) -> bool {
    (to.position_m() - from.position_m()).norm() <= ORIGIN_STEP_M
        && (to.yaw_rad - from.yaw_rad).cos() >= ORIGIN_STEP_RAD.cos()
}

/// This computer's address on the network that reaches `server`. It sends nothing.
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
