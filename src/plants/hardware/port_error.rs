//! Why a device's port or connection is closed, and what to try.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PortError {
    #[error("cannot open it: {why}; {remedy}")]
    Open { why: String, remedy: &'static str },
    #[error("the port went away; check the adapter and its cable")]
    Unplugged,
    #[error("cannot connect: {why}; check its address and its power")]
    Connect { why: String },
    #[error("cannot listen: {why}; {remedy}")]
    Listen { why: String, remedy: &'static str },
    #[error("cannot receive: {why}")]
    Receive { why: String },
    #[error("cannot find {server}; check camera.server")]
    UnknownServer { server: String },
    #[error("its driver panicked, which is a bug")]
    Panicked,
}
