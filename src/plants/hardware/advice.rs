//! What to try when a device is silent.

use super::DevicePlan;
use super::health::{LinkStatistics, quote};
use super::plan::{PoseFormat, Source};
use crate::signals::Device;

/// What to try when nothing at all has come from a device.
pub fn silence_advice(plan: &DevicePlan, device: Device, health: &LinkStatistics) -> String {
    if !health.unended.is_empty() {
        let remedy = "check load_cell.baud, or set load_cell.terminator to the character that ends a reading";
        return format!("{} has arrived, with no line end; {remedy}", quote(&health.unended));
    }
    let format = plan.camera.as_ref().filter(|_| device == Device::Camera).map(|camera| &camera.format);
    let advice = match (format, plan.source_of(device)) {
        (Some(PoseFormat::Natnet { server: Some(server), .. }), _) => {
            &format!("check that Motive streams from {server}, and the firewall")
        }
        (_, Some(Source::Udp { .. })) => "check that its sender runs and aims at this port, and the firewall",
        (_, Some(Source::Serial(_))) => {
            "check its power, port and baud rate; an Arduino takes up to 6 s to start"
        }
        (_, None) => "check its power, wiring and unit id",
    };
    format!("nothing has arrived; {advice}")
}
