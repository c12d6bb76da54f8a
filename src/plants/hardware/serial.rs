//! Opens serial ports.

use std::io::ErrorKind;

use serialport::{ClearBuffer, DataBits, Parity, SerialPort as _, StopBits};
use tokio_serial::SerialStream;

use super::plan::SerialPort;
use crate::settings::Framing;

/// Opens the port with nothing pending. The error says what to try.
pub async fn open(port: &SerialPort) -> Result<SerialStream, String> {
    let (data_bits, parity, stop_bits) = match port.framing {
        Framing::EightNoneOne => (DataBits::Eight, Parity::None, StopBits::One),
        Framing::EightNoneTwo => (DataBits::Eight, Parity::None, StopBits::Two),
        Framing::EightEvenOne => (DataBits::Eight, Parity::Even, StopBits::One),
        Framing::EightOddOne => (DataBits::Eight, Parity::Odd, StopBits::One),
        Framing::SevenEvenOne => (DataBits::Seven, Parity::Even, StopBits::One),
        Framing::SevenOddOne => (DataBits::Seven, Parity::Odd, StopBits::One),
    };
    // An exclusive pty stays locked after `kill -9`. The bench lock keeps other controllers off.
    let builder = serialport::new(&port.path, port.baud).exclusive(false);
    let builder = builder.data_bits(data_bits).parity(parity).stop_bits(stop_bits);
    // A USB adapter can take a while, and the other devices must not wait for it.
    let opened = tokio::task::spawn_blocking(move || {
        let stream = SerialStream::open(&builder)?;
        stream.clear(ClearBuffer::Input).map(|()| stream)
    });
    opened.await.map_err(|error| error.to_string())?.map_err(|error| {
        let remedy = match error.kind() {
            serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                "add this user to the port's group, usually dialout, and log in again"
            }
            serialport::ErrorKind::Io(ErrorKind::NotFound) => "plug it in; `tiptilt probe` lists the ports",
            _ => "check that it is a serial port, and that no other program has it open",
        };
        format!("cannot open it: {error}; {remedy}")
    })
}

pub const UNPLUGGED: &str = "the port went away; check the adapter and its cable";
