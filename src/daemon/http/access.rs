//! Access control: checks of each request's host, origin and token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use crate::daemon::api::{ApiError, ErrorCode};

const MIN_TOKEN_LENGTH: usize = 16;
const TOKEN_REMEDY: &str =
    "make one with `openssl rand -hex 16`, and give it in --token-file or TIPTILT_TOKEN";
const CONSOLE_POLICY: &str =
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

/// The host names, origins and token that a request must have.
pub struct AccessPolicy {
    token: Option<String>,
    /// The allowed host names other than `localhost` and IP addresses, which DNS rebinding cannot exploit.
    host_names: Vec<String>,
}

#[derive(Deserialize)]
struct TokenQuery {
    token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("listening on {0} needs a token; {TOKEN_REMEDY}")]
    TokenNeeded(SocketAddr),
    #[error("a token needs at least {MIN_TOKEN_LENGTH} letters, digits or -_.~; {TOKEN_REMEDY}")]
    WeakToken,
}

impl AccessPolicy {
    pub fn new(
        address: SocketAddr,
        token: Option<String>,
        host_names: Vec<String>,
    ) -> Result<Self, AccessError> {
        let is_url_safe = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
        match &token {
            None if !address.ip().is_loopback() => Err(AccessError::TokenNeeded(address)),
            Some(token) if token.len() < MIN_TOKEN_LENGTH || !token.chars().all(is_url_safe) => {
                Err(AccessError::WeakToken)
            }
            _ => Ok(Self { token, host_names }),
        }
    }

    fn admit(&self, request: &Request) -> Result<(), ApiError> {
        let field = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
        let host = field("host").unwrap_or_default();
        if !self.knows(host) {
            return Err(
                ErrorCode::Forbidden.because("this is not the daemon's host name; add it with --allow-host")
            );
        }
        let is_api = request.uri().path().starts_with("/api/");
        let is_own =
            |origin: &str| origin.split_once("://").is_some_and(|(_, own)| own.eq_ignore_ascii_case(host));
        // A browser sends no `Origin` for an image or a frame, but it does send `Sec-Fetch-Site`.
        let is_embedded = is_api && field("sec-fetch-site").is_some_and(|site| site.ends_with("-site"));
        if is_embedded || !field("origin").is_none_or(is_own) {
            return Err(ErrorCode::Forbidden.because("pages from another origin may not use the daemon"));
        }
        let Some(token) = self.token.as_deref().filter(|_| is_api) else { return Ok(()) };
        let in_query =
            Query::<TokenQuery>::try_from_uri(request.uri()).ok().filter(|_| request.method() == Method::GET);
        let offered = field("authorization").and_then(|value| value.split_once(' '));
        let offered =
            offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token);
        match offered.or(in_query.as_ref().map(|query| query.token.as_str())) {
            Some(offered) if offered.as_bytes().ct_eq(token.as_bytes()).into() => Ok(()),
            _ => Err(ErrorCode::Unauthorized
                .because("the token is missing or wrong; send `Authorization: Bearer TOKEN`")),
        }
    }

    fn knows(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || name.eq_ignore_ascii_case("localhost")
            || self.host_names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

pub async fn enforce(State(policy): State<Arc<AccessPolicy>>, request: Request, next: Next) -> Response {
    let mut response = match policy.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONSOLE_POLICY),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
