//! Errors in a sensor's input, with what to try. Raw bytes are stored already quoted for printing.

use firmware_protocol::pose::natnet::Version;

const CHECK_CAMERA: &str = "check camera.protocol, and on a serial port the baud rate";

/// Why a camera's message is dropped.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("{0}; {CHECK_CAMERA}")]
    Stream(firmware_protocol::Error),
    #[error("{bytes} is not a {what}: {error}; {CHECK_CAMERA}")]
    Unreadable { what: &'static str, bytes: String, error: firmware_protocol::Error },
    #[error("the server speaks NatNet {0}; only 3.0 to 4.x are read")]
    UnsupportedVersion(Version),
    #[error(
        "frames arrive, but the server has not told its version; check camera.server, or set camera.version"
    )]
    UnknownVersion,
    #[error("a frame does not read as NatNet {0}: {1}; check camera.version")]
    WrongVersion(Version, firmware_protocol::Error),
    #[error(
        "frame {0} is repeated or out of order; its sender may have hung, or be sending several bodies that need a \"body\" key and camera.body"
    )]
    NotNew(u64),
}

/// Why a valid frame gives no pose.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unseen {
    #[error("frames arrive, but the floater is not tracked; check that its markers are in view")]
    Hidden,
    #[error("frames arrive with the bodies [{}], but not {wanted}; check camera.body", present.join(", "))]
    Absent { wanted: String, present: Vec<String> },
    #[error("the stream has several bodies, [{}]; set camera.body to the floater's", .0.join(", "))]
    Ambiguous(Vec<String>),
    #[error("Motive is playing a recorded take, which must not steer the table; switch it to live mode")]
    Recorded,
}

/// Why a load cell's message is dropped.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}; check load_cell.baud and load_cell.protocol")]
    Stream(firmware_protocol::Error),
    #[error("{0} is not a reading; check load_cell.protocol and its prefix")]
    NotAReading(String),
    #[error("{0} is garbled; check load_cell.baud and its framing")]
    Garbled(String),
    #[error("frame {0} is repeated or out of order")]
    NotNew(u16),
    #[error("it sends raw counts, and has no scale; run `tiptilt calibrate load-cell`")]
    NoScale,
}
