//! What to try when a device is silent.

use super::DevicePlan;
use super::plan::{PoseFormat, Source};
use crate::signals::Device;

/// What to try when nothing at all has come from a device.
pub fn silence_advice(plan: &DevicePlan, device: Device) -> String {
    let format = plan.camera.as_ref().filter(|_| device == Device::Camera).map(|camera| &camera.format);
    let advice = match (format, plan.source_of(device)) {
        (Some(PoseFormat::Natnet { server: Some(server), .. }), _) => {
            &format!("check that Motive streams from {server}, and set camera.multicast if it uses multicast")
        }
        (_, Some(Source::Udp { .. })) => "check that its sender runs and aims at this port, and the firewall",
        (_, Some(Source::Serial(_))) => "check its power, port and baud rate; an Arduino takes 3 s to start",
        (_, None) => "check its power, wiring and unit id",
    };
    format!("nothing has arrived; {advice}")
}
