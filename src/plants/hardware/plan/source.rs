//! Serial ports, and where a sensor's bytes come from.

use super::keys::missing;
use crate::settings::{Framing, Problem, SerialLine};

/// A serial port and its line settings.
#[derive(Debug, Clone, PartialEq)]
pub struct SerialPort {
    pub path: String,
    pub baud: u32,
    pub framing: Framing,
}

impl SerialPort {
    pub(super) fn new(line: &SerialLine, (baud, framing): (u32, Framing)) -> Option<Self> {
        let path = line.port.clone()?;
        Some(Self { path, baud: line.baud.unwrap_or(baud), framing: line.framing.unwrap_or(framing) })
    }

    pub fn wire_time_s(&self, bytes: usize) -> f64 {
        bytes as f64 * self.framing.bits_per_byte() / f64::from(self.baud)
    }
}

impl std::fmt::Display for SerialPort {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {} baud {}", self.path, self.baud, self.framing)
    }
}

/// Where a sensor's bytes come from.
#[derive(Debug, Clone, PartialEq, strum::Display)]
pub enum Source {
    #[strum(to_string = "{0}")]
    Serial(SerialPort),
    #[strum(to_string = "UDP {listen}")]
    Udp { listen: std::net::SocketAddr, group: Option<std::net::Ipv4Addr> },
}

impl Source {
    pub(super) fn new(
        section: &str,
        port: Option<SerialPort>,
        listen: Option<&str>,
    ) -> Result<Self, Problem> {
        match (port, listen) {
            (Some(port), None) => Ok(Self::Serial(port)),
            (None, Some(text)) => {
                text.parse().map(|listen| Self::Udp { listen, group: None }).map_err(|_| {
                    let what = format!("{text:?} is not an IP address and a port");
                    Problem::new(format!("{section}.listen"), what, "write it like \"0.0.0.0:5005\"")
                })
            }
            (Some(_), Some(_)) => {
                Err(Problem::new(format!("{section}.port"), "`listen` is set too", "keep one of them"))
            }
            (None, None) => Err(missing(
                format!("{section}.port"),
                "set it to the serial port (`tiptilt probe` lists them), or set `listen` for UDP",
            )),
        }
    }
}
