//! The camera's driver.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use firmware_protocol::pose::natnet;
use tokio::time::MissedTickBehavior;
use triple_buffer::Input;

use super::frames::{Frame, FrameDecoder};
use super::order::FrameOrder;
use super::port::{MAX_DATAGRAM_BYTES, SensorPort};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::plan::{CameraPlan, PoseFormat, Source};
use crate::plants::hardware::worker::Driver;
use crate::signals::{Device, PoseSample, Stamped};

const KEEP_ALIVE: Duration = Duration::from_millis(500);

pub struct Camera {
    plan: CameraPlan,
    context: Arc<DriverContext>,
    poses: Input<Option<PoseSample>>,
    order: FrameOrder,
}

impl Camera {
    pub fn new(plan: CameraPlan, context: Arc<DriverContext>, poses: Input<Option<PoseSample>>) -> Self {
        Self { plan, context, poses, order: FrameOrder::default() }
    }

    async fn listen(&mut self) -> Result<Infallible, String> {
        let server = match (&self.plan.format, &self.plan.source) {
            (PoseFormat::Natnet { server: Some(server), .. }, Source::Udp { listen, .. }) => {
                let found = tokio::net::lookup_host(server).await.ok();
                let found =
                    found.and_then(|mut found| found.find(|address| address.is_ipv4() == listen.is_ipv4()));
                Some(found.ok_or_else(|| format!("cannot find {server}; check camera.server"))?)
            }
            _ => None,
        };
        let mut port = SensorPort::open(&self.plan.source).await?;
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
                }
                _ = ticks.tick(), if server.is_some() => {
                    // A server that restarted has forgotten its clients.
                    let is_known = std::mem::take(&mut is_streaming) && decoder.server_version.is_some();
                    port.request(if is_known { natnet::KEEP_ALIVE } else { natnet::CONNECT }, server).await;
                }
            }
        }
    }

    /// Says whether the frame was new.
    fn deliver(&mut self, frame: Frame) -> bool {
        let at_s = self.context.clock.now_s();
        if !self.order.accepts(frame.number, frame.bits, at_s) {
            let why = format!("frame {} is repeated or out of order; its sender may have hung", frame.number);
            self.context.reject(Device::Camera, why);
            return false;
        }
        let pose = frame.sighting.as_ref().ok().and_then(|&sighting| self.plan.frame.to_bench(sighting));
        self.poses.write(Some(Stamped { at_s, value: pose }));
        let mut table = self.context.table();
        let health = table.health(Device::Camera);
        health.heard(at_s);
        health.trouble = frame.sighting.err();
        true
    }
}

impl Driver for Camera {
    async fn run(&mut self) -> String {
        let Err(trouble) = self.listen().await;
        trouble
    }

    fn ended(&mut self, trouble: String) {
        self.context.set_connection(Device::Camera, Some(&trouble));
    }
}
