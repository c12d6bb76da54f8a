//! Why a Modbus request failed.

use tokio_modbus::ExceptionCode;

use crate::plants::hardware::port_error::PortError;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LinkError {
    /// The whole bus is unreachable.
    #[error(transparent)]
    Down(#[from] PortError),
    #[error(
        "no reply; check its power, wiring and unit id, its baud rate and framing, and behind a serial server `rtu_over_tcp`"
    )]
    Silent,
    #[error(
        "the reply is garbled ({0}); check the baud rate, framing and termination, and that no unit id is used twice"
    )]
    Garbled(String),
    #[error(
        "the reply has another transaction id or unit id than its request; restart the gateway or update its firmware, or make it pass bytes through and set `rtu_over_tcp = true`"
    )]
    WrongHeader,
    #[error("the adapter hands back what it sends; set `echo = true` beside its port")]
    Echo,
    #[error("`echo = true` is set, but the adapter does not hand back what it sends; remove it")]
    NoEcho,
    #[error("it refused the request ({code}); {}", remedy(*.0), code = .0)]
    Refused(ExceptionCode),
}

impl LinkError {
    pub fn other_request() -> Self {
        Self::Garbled("it answers another request".to_owned())
    }

    /// Whether the device itself replied, which shows that it has power and that the line is free.
    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Refused(_))
    }
}

fn remedy(code: ExceptionCode) -> &'static str {
    match code {
        ExceptionCode::MemoryParityError => {
            "a Leadshine drive says so of a request with a bad CRC, so check the wiring and termination"
        }
        _ => "check its unit id, and the profile or register",
    }
}
