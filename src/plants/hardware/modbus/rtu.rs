//! A serial port that outlives the client of each request.
//!
//! A tokio-modbus client that has seen one late reply answers every later request with the one before.
//! So each request gets a fresh client, over a port that is emptied first and watched throughout.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_serial::SerialStream;

use super::LinkError;
use crate::plants::hardware::health::quote;
use crate::plants::hardware::{locked, serial};

/// A line that chatters for longer than this many pauses is not waited for.
const MAX_DRAINS: usize = 8;
const MAX_HEARD_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Wire(Arc<Mutex<Tap>>);

struct Tap {
    port: SerialStream,
    echoes: bool,
    /// The bytes of the present transaction.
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
    pub fn new(port: SerialStream, echoes: bool) -> Self {
        Self(Arc::new(Mutex::new(Tap { port, echoes, sent: Vec::new(), heard: Vec::new(), gone: false })))
    }

    /// Discards what is pending, until the line has been silent for `pause`.
    pub async fn drain(&self, pause: Duration) {
        for _ in 0..MAX_DRAINS {
            let stray_bytes = {
                let mut tap = locked(&self.0);
                tap.sent.clear();
                tap.heard.clear();
                tap.port.try_read(&mut [0; 4096]).unwrap_or(0)
            };
            if stray_bytes == 0 {
                return;
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// What the bytes of the transaction show to be wrong, whatever the client made of them.
    pub fn fault(&self, answered: bool) -> Option<LinkError> {
        const WRITE_SINGLE_REGISTER: u8 = 6;
        let tap = locked(&self.0);
        let echoed = !tap.sent.is_empty() && tap.heard.starts_with(&tap.sent);
        let reply = if tap.echoes && echoed { &tap.heard[tap.sent.len()..] } else { &tap.heard };
        if tap.gone {
            Some(LinkError::Down(serial::UNPLUGGED.to_owned()))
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

impl AsyncRead for Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let tap = &mut *locked(&self.0);
        loop {
            let mut chunk = [0; 256];
            let room = out.remaining().min(chunk.len());
            let mut chunk = ReadBuf::new(&mut chunk[..room]);
            let result = ready!(Pin::new(&mut tap.port).poll_read(context, &mut chunk));
            tap.gone = result.is_err() || chunk.filled().is_empty();
            if tap.gone || tap.heard.len() > MAX_HEARD_BYTES {
                return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
            }
            let echo_bytes = if tap.echoes { tap.sent.len().saturating_sub(tap.heard.len()) } else { 0 };
            tap.heard.extend(chunk.filled());
            if let Some(reply @ [_, ..]) = chunk.filled().get(echo_bytes..) {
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

    /// A real flush blocks the thread until the last bit has left. The reply shows as much.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
