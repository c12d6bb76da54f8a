//! Reads a request strictly.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::Method;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::daemon::api::{ApiError, CLIENT_HEADER, ErrorCode};
use crate::daemon::hub::Hub;
use crate::daemon::lease::ANONYMOUS;
use crate::settings::from_json;

const MAX_BODY_BYTES: usize = 64 * 1024;
const BODY_PATIENCE: Duration = Duration::from_secs(10);
const MAX_NAME_LENGTH: usize = 64;

/// A client's name. A request from the client in control renews its lease.
pub struct Caller(pub String);

impl Caller {
    pub fn named(name: Option<&str>) -> Result<Self, ApiError> {
        let name = name.unwrap_or(ANONYMOUS);
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.@".contains(c);
        match (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(is_allowed) {
            true => Ok(Self(name.to_owned())),
            false => {
                Err(ErrorCode::Malformed.because("a client's name has 1 to 64 letters, digits and -_.@"))
            }
        }
    }
}

impl FromRequestParts<Arc<Hub>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, ApiError> {
        let caller = Self::named(parts.headers.get(CLIENT_HEADER).map(|name| name.to_str().unwrap_or("")))?;
        if caller.0 != ANONYMOUS || parts.method == Method::POST {
            hub.lease().renew(&caller.0, hub.clock.now_s());
        }
        Ok(caller)
    }
}

/// JSON that has passed the same check as a settings file.
pub struct Body<T>(pub T);

impl<T: JsonSchema + DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let bytes =
            tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES))
                .await
                .map_err(|_| ErrorCode::Malformed.because("the body did not arrive"))?
                .map_err(|_| ErrorCode::TooLarge.because("the body is over 64 KiB, or was cut short"))?;
        let value: Value = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
            [] => json!({}),
            text => serde_json::from_slice(text).map_err(|error| {
                ErrorCode::Malformed.because(format_args!("the body is not JSON: {error}"))
            })?,
        };
        Ok(Self(from_json(&value)?))
    }
}
