//! Who is admitted.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use crate::daemon::api::{ApiError, ErrorCode};

const MIN_TOKEN_LENGTH: usize = 16;
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

pub struct Gate {
    token: Option<String>,
    /// Besides `localhost` and IP addresses, which nobody can rebind.
    host_names: Vec<String>,
}

#[derive(Deserialize)]
struct Pass {
    token: String,
}

impl Gate {
    pub fn new(address: SocketAddr, token: Option<String>, host_names: Vec<String>) -> Result<Self, String> {
        let is_url_safe = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
        let remedy = "make one with `openssl rand -hex 16`, and give it in --token-file or TIPTILT_TOKEN";
        match &token {
            None if !address.ip().is_loopback() => {
                Err(format!("listening on {address} needs a token; {remedy}"))
            }
            Some(token) if token.len() < MIN_TOKEN_LENGTH || !token.chars().all(is_url_safe) => {
                Err(format!("a token needs at least {MIN_TOKEN_LENGTH} letters, digits or -_.~; {remedy}"))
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
        // A browser sends no origin with an image or a frame, but says where the request is from.
        let is_embedded = is_api && field("sec-fetch-site").is_some_and(|site| site.ends_with("-site"));
        if is_embedded || !field("origin").is_none_or(is_own) {
            return Err(ErrorCode::Forbidden.because("pages from another origin may not use the daemon"));
        }
        let Some(token) = self.token.as_deref().filter(|_| is_api) else { return Ok(()) };
        let in_query =
            Query::<Pass>::try_from_uri(request.uri()).ok().filter(|_| request.method() == Method::GET);
        let offered = field("authorization").and_then(|value| value.split_once(' '));
        let offered =
            offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token);
        match offered.or(in_query.as_ref().map(|pass| pass.token.as_str())) {
            Some(offered) if same_in_constant_time(offered, token) => Ok(()),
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

pub async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn same_in_constant_time(offered: &str, token: &str) -> bool {
    let differences =
        offered.bytes().zip(token.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    differences == 0 && offered.len() == token.len()
}
