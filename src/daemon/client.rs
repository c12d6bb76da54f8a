//! The daemon as the command line sees it.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{Method, Request};

use super::api::{ApiError, CLIENT_HEADER, ErrorBody, ErrorCode, PREFIX};
use super::beacon;

/// Longer than the slowest order: waiting for a stop, and then for the sensors.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(transparent)]
    Refused(ApiError),
    #[error("no daemon answers at {url}: {why}; start one with `tiptilt serve`, or name it with --url")]
    Unreachable { url: String, why: String },
}

pub struct Client {
    url: String,
    name: String,
    token: Option<String>,
    agent: Agent,
}

impl Client {
    pub fn new(url: &str, name: &str, token: Option<String>) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent =
            config.timeout_connect(Some(PATIENCE / 12)).timeout_recv_response(Some(PATIENCE)).build().into();
        let scheme = if url.contains("://") { "" } else { "http://" };
        Self { url: format!("{scheme}{}", url.trim_end_matches('/')), name: name.to_owned(), token, agent }
    }

    /// The daemon that holds this bench's devices, if one does.
    pub fn holding(bench_path: &Path, name: &str, token: Option<String>) -> Option<Self> {
        let client = Self::new(&beacon::read(bench_path)?, name, token);
        // The beacon may be stale, and another daemon's refusal must not keep a table from being levelled.
        let status = client.get("/status").inspect_err(|error| {
            if let ClientError::Refused(refusal) = error {
                tracing::warn!("the daemon at {}: {refusal}", client.url);
            }
        });
        let status = status.ok()?;
        (status["plant"] == "hardware" && status["bench_file"] == beacon::identity(bench_path))
            .then_some(client)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn get(&self, path: &str) -> Result<Value, ClientError> {
        self.parse(self.send(Method::GET, path, String::new())?)
    }

    pub fn post(&self, path: &str, body: &impl Serialize) -> Result<Value, ClientError> {
        self.parse(self.send(Method::POST, path, serde_json::json!(body).to_string())?)
    }

    pub fn download(
        &self,
        run: &str,
        file: &str,
        destination: &mut impl io::Write,
    ) -> Result<(), ClientError> {
        let mut body =
            self.send(Method::GET, &format!("/runs/{}/{}", escaped(run), escaped(file)), String::new())?;
        io::copy(&mut body, destination).map(drop).map_err(|error| self.unreachable(error))
    }

    pub fn run(&self, name: &str) -> Result<Value, ClientError> {
        self.get(&format!("/runs/{}", escaped(name)))
    }

    /// The WebSocket's frames, until it closes. While they are read, this client keeps its control.
    pub fn telemetry(&self, rate_hz: f64) -> Result<impl Iterator<Item = Value> + use<>, ClientError> {
        let token =
            self.token.as_deref().map(|token| format!("&token={}", escaped(token))).unwrap_or_default();
        let query = format!("client={}&rate_hz={rate_hz}{token}", escaped(&self.name));
        let url = format!("{}{PREFIX}/telemetry?{query}", self.url.replacen("http", "ws", 1));
        let (mut socket, _) = tungstenite::connect(url).map_err(|error| self.unreachable(error))?;
        let messages = std::iter::from_fn(move || socket.read().ok());
        Ok(messages
            .filter(|message| message.is_text())
            .filter_map(|text| serde_json::from_slice(&text.into_data()).ok()))
    }

    fn send(&self, method: Method, path: &str, body: String) -> Result<impl Read + use<>, ClientError> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{PREFIX}{path}", self.url))
            .header(CLIENT_HEADER, &self.name);
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = request.body(body).map_err(|error| self.unreachable(error))?;
        let response = self.agent.run(request).map_err(|error| self.unreachable(error))?;
        let (status, body) = (response.status(), response.into_body().into_reader());
        if status.is_success() {
            return Ok(body);
        }
        Err(match serde_json::from_reader(io::BufReader::new(body)) {
            Ok(ErrorBody { error }) if error.code == ErrorCode::Unauthorized => ClientError::Refused(
                error.code.because("the token is missing or wrong; give it in --token-file or TIPTILT_TOKEN"),
            ),
            Ok(ErrorBody { error }) => ClientError::Refused(error),
            Err(_) => self.unreachable(format_args!("something else answered with {status}")),
        })
    }

    fn parse(&self, body: impl Read) -> Result<Value, ClientError> {
        serde_json::from_reader(io::BufReader::new(body)).map_err(|error| self.unreachable(error))
    }

    fn unreachable(&self, why: impl ToString) -> ClientError {
        ClientError::Unreachable { url: self.url.clone(), why: why.to_string() }
    }
}

fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}
