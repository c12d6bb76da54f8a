//! Why a Modbus request failed.

use tokio_modbus::ExceptionCode;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LinkError {
    /// The whole bus is out of reach.
    #[error("{0}")]
    Down(String),
    #[error("no reply; check its power, wiring and unit id, and on RTU the baud rate and framing")]
    Silent,
    #[error(
        "the reply is garbled ({0}); check the baud rate, framing and termination, and that no unit id is used twice"
    )]
    Garbled(String),
    #[error("the adapter hands back what it sends; set `echo = true` beside its port")]
    Echo,
    #[error("`echo = true` is set, but the adapter does not hand back what it sends; remove it")]
    NoEcho,
    #[error("it refused the request ({0}); check its unit id, and the profile or register")]
    Refused(ExceptionCode),
}
