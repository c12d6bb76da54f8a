//! The telemetry WebSocket.

use std::sync::Arc;
use std::time::Duration;

use aide::UseApi;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::response::Response;
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::broadcast::error::RecvError;

use super::connections::WebSocketSlots;
use super::extract::Caller;
use crate::daemon::api::{ApiError, ErrorCode, Frame};
use crate::daemon::broadcast::Broadcast;
use crate::daemon::state::ServerState;
use crate::daemon::supervisor::Input;

const DEFAULT_RATE_HZ: f64 = 30.0;
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// The send timeout. A client that reads nothing for this long is disconnected.
const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// The largest incoming message. Clients need to send only pongs.
const MAX_INCOMING_BYTES: usize = 1024;
/// A tolerance for due times. They are sums of periods, so rounding can make a sample seem slightly early.
const ROUNDING_S: f64 = 1e-6;

#[derive(Deserialize, JsonSchema)]
pub struct TelemetryQuery {
    client: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    rate_hz: Option<f64>,
}

pub async fn upgrade(
    State(server): State<Arc<ServerState>>,
    Extension(slots): Extension<WebSocketSlots>,
    query: Result<Query<TelemetryQuery>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<UseApi<Response, Json<Frame<'static>>>, ApiError> {
    let Query(query) = query.map_err(|error| ErrorCode::Malformed.because(error))?;
    let (Caller(client), rate_hz) =
        (Caller::named(query.client.as_deref())?, query.rate_hz.unwrap_or(DEFAULT_RATE_HZ));
    if !(1.0..=1000.0).contains(&rate_hz) {
        return Err(ErrorCode::Malformed.because(format_args!("rate_hz is {rate_hz}; use 1 to 1000")));
    }
    let upgrade = upgrade
        .map_err(|error| ErrorCode::Malformed.because(format_args!("this is a WebSocket: {error}")))?;
    let slot = slots
        .try_acquire_owned()
        .map_err(|_| ErrorCode::Unavailable.because("too many clients are connected already; close one"))?;
    let upgrade = upgrade
        .read_buffer_size(MAX_INCOMING_BYTES)
        .max_message_size(MAX_INCOMING_BYTES)
        .max_frame_size(MAX_INCOMING_BYTES);
    let response = upgrade.on_upgrade(async move |socket| {
        let id = server.new_id();
        server.tell(Some(Input::SocketOpened { socket: id, client }));
        stream(socket, &server, id, 1.0 / rate_hz).await;
        server.tell(Some(Input::SocketClosed { socket: id }));
        drop(slot);
    });
    Ok(response.into())
}

async fn stream(mut socket: WebSocket, server: &ServerState, id: u64, interval_s: f64) {
    let mut frames = server.broadcaster.frames.subscribe();
    let mut pings = tokio::time::interval(PING_INTERVAL);
    pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut due_s = 0.0;
    let mut next = Some(Message::Text(Broadcast::from(&Frame::Status { status: &server.status() }).text));
    loop {
        if let Some(message) = next.take()
            && !matches!(tokio::time::timeout(SEND_TIMEOUT, socket.send(message)).await, Ok(Ok(())))
        {
            return;
        }
        tokio::select! {
            _ = pings.tick() => next = Some(Message::Ping(Default::default())),
            heard = socket.recv() => match heard {
                Some(Ok(_)) => server.tell(Some(Input::SocketHeard { socket: id })),
                _ => return,
            },
            frame = frames.recv() => match frame {
                Ok(Broadcast { sample_s: Some(clock_s), .. }) if clock_s + ROUNDING_S < due_s => {}
                Ok(Broadcast { sample_s, text }) => {
                    if let Some(clock_s) = sample_s {
                        due_s = if clock_s < due_s + interval_s { due_s } else { clock_s } + interval_s;
                    }
                    next = Some(Message::Text(text));
                }
                // The client has fallen behind, so skip to the newest frames.
                Err(RecvError::Lagged(_)) => frames = frames.resubscribe(),
                Err(RecvError::Closed) => return,
            },
        }
    }
}
