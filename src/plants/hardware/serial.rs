//! Opens serial ports.

use std::io::ErrorKind;

use serialport::{ClearBuffer, DataBits, Parity, SerialPort as _, StopBits};
use tokio_serial::SerialStream;

use super::plan::SerialPort;
use super::port_error::PortError;
use crate::settings::Framing;

/// Opens the port and discards any pending input.
pub async fn open(port: &SerialPort) -> Result<SerialStream, PortError> {
    let (data_bits, parity, stop_bits) = match port.framing {
        Framing::EightNoneOne => (DataBits::Eight, Parity::None, StopBits::One),
        Framing::EightNoneTwo => (DataBits::Eight, Parity::None, StopBits::Two),
        Framing::EightEvenOne => (DataBits::Eight, Parity::Even, StopBits::One),
        Framing::EightOddOne => (DataBits::Eight, Parity::Odd, StopBits::One),
        Framing::SevenEvenOne => (DataBits::Seven, Parity::Even, StopBits::One),
        Framing::SevenOddOne => (DataBits::Seven, Parity::Odd, StopBits::One),
    };
    // An exclusive pty stays locked after `kill -9`. The bench lock already excludes other controllers.
    let builder = serialport::new(&port.path, port.baud).exclusive(false);
    let builder = builder.data_bits(data_bits).parity(parity).stop_bits(stop_bits);
    // Opening a USB adapter can be slow, and must not block the other devices.
    let opened = tokio::task::spawn_blocking(move || {
        let stream = SerialStream::open(&builder)?;
        ask_for_low_latency(&stream);
        stream.clear(ClearBuffer::Input).map(|()| stream)
    });
    opened.await.map_err(|_| PortError::Panicked)?.map_err(|error| {
        let remedy = match error.kind() {
            serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                "add this user to the port's group, usually dialout, and log in again"
            }
            serialport::ErrorKind::Io(ErrorKind::NotFound) => "plug it in; `tiptilt probe` lists the ports",
            _ => "check that it is a serial port, and that no other program has it open",
        };
        PortError::Open { why: error.to_string(), remedy }
    })
}

/// Puts the port in low-latency mode. An FTDI adapter otherwise buffers bytes for 16 ms, and reverts to that
/// whenever it is plugged in. Ports without this setting refuse the request, and `tiptilt probe` warns if the
/// timer remains.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no crate in use offers this ioctl")]
fn ask_for_low_latency(port: &impl std::os::fd::AsRawFd) {
    const ASYNC_LOW_LATENCY: libc::c_int = 1 << 13;
    /// The index of `flags` in `struct serial_struct`, which begins with five ints: type, line, port, irq and
    /// flags.
    const FLAGS: usize = 4;
    let mut settings: [libc::c_int; 32] = [0; 32];
    // SAFETY: the kernel reads and writes one `serial_struct`, of at most 72 bytes, and `settings` has 128.
    unsafe {
        if libc::ioctl(port.as_raw_fd(), libc::TIOCGSERIAL, settings.as_mut_ptr()) == 0 {
            settings[FLAGS] |= ASYNC_LOW_LATENCY;
            libc::ioctl(port.as_raw_fd(), libc::TIOCSSERIAL, settings.as_ptr());
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_low_latency(_port: &SerialStream) {}
