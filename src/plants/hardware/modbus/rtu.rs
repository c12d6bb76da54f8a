//! An RTU line that is shared by a new client for each request.
//!
//! A tokio-modbus client that has seen one late reply answers every later request with the previous reply. So
//! each request gets a new client, over a port that is drained first and monitored throughout.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use crc::{CRC_16_MODBUS, Crc};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::LinkError;
use crate::plants::hardware::health::quote;
use crate::plants::hardware::locked;
use crate::plants::hardware::port_error::PortError;

/// The most attempts to drain the line. If it is still noisy, the request is sent anyway.
const MAX_DRAINS: usize = 8;
const MAX_HEARD_BYTES: usize = 1024;

const WRITE_SINGLE_REGISTER: u8 = 6;

/// A serial port, or the socket of a serial server.
pub trait Port: AsyncRead + AsyncWrite + Unpin + Send + 'static {
    /// Discards pending bytes without waiting, and returns their number.
    fn discard(&mut self) -> usize {
        let mut bytes = [0; 4096];
        let mut bytes = ReadBuf::new(&mut bytes);
        let _ = Pin::new(self).poll_read(&mut Context::from_waker(Waker::noop()), &mut bytes);
        bytes.filled().len()
    }
}

impl Port for tokio::net::TcpStream {}

impl Port for tokio_serial::SerialStream {
    fn discard(&mut self) -> usize {
        self.try_read(&mut [0; 4096]).unwrap_or(0)
    }
}

#[derive(Clone)]
pub struct Wire(Arc<Mutex<Tap>>);

struct Tap {
    port: Box<dyn Port>,
    echoes: bool,
    /// The bytes sent in the current transaction. `heard` holds those received.
    sent: Vec<u8>,
    heard: Vec<u8>,
    gone: bool,
}

impl std::fmt::Debug for Wire {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Wire")
    }
}

impl Wire {
    pub fn new(port: impl Port, echoes: bool) -> Self {
        let port = Box::new(port);
        Self(Arc::new(Mutex::new(Tap { port, echoes, sent: Vec::new(), heard: Vec::new(), gone: false })))
    }

    /// Discards what is pending, until the line has been silent for `pause`.
    pub async fn drain(&self, pause: Duration) {
        for _ in 0..MAX_DRAINS {
            let stray_bytes = {
                let mut tap = locked(&self.0);
                tap.sent.clear();
                tap.heard.clear();
                tap.port.discard()
            };
            if stray_bytes == 0 {
                return;
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// The error that the transaction's raw bytes reveal, if any, whatever the client reported.
    pub fn fault(&self, answered: bool) -> Option<LinkError> {
        let tap = locked(&self.0);
        let echoed = tap.after_echo().is_some();
        let reply = tap.after_echo().filter(|_| tap.echoes).unwrap_or(&tap.heard);
        if tap.gone {
            Some(PortError::Unplugged.into())
        } else if !tap.echoes && echoed && tap.sent.get(1) != Some(&WRITE_SINGLE_REGISTER) {
            Some(LinkError::Echo)
        } else if tap.echoes && !echoed {
            Some(LinkError::NoEcho)
        } else if answered {
            None
        } else if reply.is_empty() {
            Some(LinkError::Silent)
        } else {
            Some(LinkError::Garbled(quote(reply)))
        }
    }
}

impl Tap {
    /// The bytes received after the echo of the request, if there was an echo.
    fn after_echo(&self) -> Option<&[u8]> {
        let start = self.heard.windows(self.sent.len().max(1)).position(|bytes| bytes == self.sent)?;
        self.heard.get(start + self.sent.len()..)
    }

    /// The reply, once it is complete. Stray bytes around it are skipped, because a half-duplex line produces
    /// them when it changes direction.
    fn reply(&self) -> Option<&[u8]> {
        const CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_MODBUS);
        let heard = if self.echoes { self.after_echo()? } else { &self.heard };
        (0..heard.len()).map(|start| &heard[start..]).find_map(|bytes| {
            let length = match *bytes {
                [unit, ..] if Some(&unit) != self.sent.first() => return None,
                [_, 0x80..=0xFF, ..] => 5,
                [_, 1..=4, data_bytes, ..] => 5 + usize::from(data_bytes),
                _ => 8,
            };
            // A frame that ends in its own CRC has a CRC of 0.
            bytes.get(..length).filter(|frame| CRC.checksum(frame) == 0)
        })
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let tap = &mut *locked(&self.0);
        loop {
            let mut chunk = [0; 256];
            let mut chunk = ReadBuf::new(&mut chunk);
            let result = ready!(Pin::new(&mut tap.port).poll_read(context, &mut chunk));
            tap.gone = result.is_err() || chunk.filled().is_empty();
            if tap.gone || tap.heard.len() > MAX_HEARD_BYTES {
                return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
            }
            tap.heard.extend(chunk.filled());
            if let Some(reply) = tap.reply().filter(|reply| reply.len() <= out.remaining()) {
                out.put_slice(reply);
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl AsyncWrite for Wire {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let tap = &mut *locked(&self.0);
        let result = ready!(Pin::new(&mut tap.port).poll_write(context, bytes));
        match result {
            Ok(written) => tap.sent.extend(&bytes[..written]),
            Err(_) => tap.gone = true,
        }
        Poll::Ready(result)
    }

    /// Does nothing. A real flush would block the thread until the last bit is sent, which the reply confirms
    /// anyway.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
