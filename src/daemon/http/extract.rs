//! Strict parsing of a request's client name and body.

use std::time::Duration;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::{Operation, ReferenceOr};
use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::connections::ConnectionUse;
use crate::daemon::api::{ApiError, ErrorCode, MAX_BODY_BYTES, Nothing};
use crate::daemon::supervisor::ANONYMOUS;
use crate::settings::{Step, from_json};

const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_NAME_LENGTH: usize = 64;

/// A client's name.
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

/// A JSON body that has been validated in the same way as a settings file.
pub struct Body<T>(pub T);

impl<T: JsonSchema + DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(mut request: Request, _: &S) -> Result<Self, ApiError> {
        let activity = request.extensions().get::<ConnectionUse>().cloned().unwrap_or_default();
        activity.set_idle();
        DefaultBodyLimit::max(MAX_BODY_BYTES).apply(&mut request);
        let bytes = tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &()))
            .await
            .map_err(|_| ErrorCode::Malformed.because("the body did not arrive"))?
            .map_err(|rejection| match rejection.status() {
                StatusCode::PAYLOAD_TOO_LARGE => ErrorCode::TooLarge
                    .because(format_args!("the body is over {} KiB", MAX_BODY_BYTES / 1024)),
                _ => ErrorCode::Malformed.because("the body was cut short"),
            })?;
        activity.set_busy();
        let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
            return Err(ErrorCode::Malformed.because("the body is not JSON: it is not UTF-8"));
        };
        let value: Value = match text.trim_ascii() {
            "" => json!({}),
            text => serde_json::from_str(text).map_err(|error| {
                ErrorCode::Malformed.because(format_args!("the body is not JSON: {error}"))
            })?,
        };
        Ok(Self(from_json(&value)?))
    }
}

impl<T: JsonSchema + DeserializeOwned> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        if T::schema_id() != Nothing::schema_id() {
            Json::<T>::operation_input(context, operation);
        }
        if let Some(ReferenceOr::Item(body)) = &mut operation.request_body {
            // A missing body is read as `{}`. A step's keys are all optional, but it needs at least one.
            body.required = from_json::<T>(&json!({})).is_err() || T::schema_id() == Step::schema_id();
        }
    }
}
