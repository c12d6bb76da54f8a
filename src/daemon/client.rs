//! The command line's client for the daemon's API.

use std::error::Error;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{iter, thread};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{Method, Request};

use super::api::{ApiError, CLIENT_HEADER, ErrorBody, ErrorCode, PREFIX};
use super::url_file;
use crate::session::runtime::Interrupts;

/// The reply timeout. It is longer than the slowest command, which waits for a stop and then for the sensors.
const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the client waits before it logs what it is waiting for and lets an interrupt end the wait. The
/// delay gives an interrupted command time to stop its run and fetch the result.
const NOTICE_AFTER: Duration = Duration::from_secs(1);
const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const CHUNK_BYTES: u64 = 64 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(transparent)]
    Refused(ApiError),
    #[error("no daemon answers at {url}: {cause}; start one with `tiptilt serve`, or name it with --url")]
    Unreachable { url: String, cause: Box<dyn Error + Send + Sync> },
    #[error("the daemon at {url} has not answered {request} in {TIMEOUT:?}; the table may still be moving")]
    Silent { url: String, request: String },
    #[error("interrupted before the daemon at {url} answered {request}; the table may still be moving")]
    Interrupted { url: String, request: String },
}

#[derive(Clone)]
pub struct Client {
    url: String,
    name: String,
    token: Option<String>,
    agent: Agent,
    interrupts: Interrupts,
}

impl Client {
    pub fn new(url: &str, name: &str, token: Option<String>, interrupts: &Interrupts) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        // The daemon may close an idle connection at any moment, so none is kept.
        let agent = config.max_idle_connections(0).timeout_connect(Some(CONNECT_TIMEOUT)).build().into();
        let scheme = if url.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}", url.trim_end_matches('/'));
        Self { url, name: name.to_owned(), token, agent, interrupts: interrupts.clone() }
    }

    /// The daemon that holds this bench's devices, if one does.
    pub fn holding(
        bench_path: &Path,
        name: &str,
        token: Option<String>,
        interrupts: &Interrupts,
    ) -> Result<Option<Self>, ClientError> {
        let Some(url) = url_file::read(bench_path) else { return Ok(None) };
        let client = Self::new(&url, name, token, interrupts);
        match client.get("/status") {
            Ok(status) => {
                let is_same_bench = status["bench_file"] == url_file::identity(bench_path);
                return Ok((status["plant"] == "hardware" && is_same_bench).then_some(client));
            }
            Err(error @ ClientError::Interrupted { .. }) => return Err(error),
            // The URL file may be stale, and an unrelated daemon must not prevent levelling the table.
            Err(ClientError::Unreachable { .. }) => {}
            Err(ClientError::Refused(refusal)) => tracing::warn!("the daemon at {url}: {refusal}"),
            Err(error) => tracing::warn!("{error}"),
        }
        Ok(None)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn get(&self, path: &str) -> Result<Value, ClientError> {
        self.parse(self.chunks(Method::GET, path, String::new()))
    }

    pub fn post(&self, path: &str, body: &impl Serialize) -> Result<Value, ClientError> {
        self.parse(self.chunks(Method::POST, path, serde_json::json!(body).to_string()))
    }

    pub fn run(&self, name: &str) -> Result<Value, ClientError> {
        self.get(&format!("/runs/{}", escaped(name)))
    }

    /// Downloads one of a run's files in chunks.
    pub fn download(&self, run: &str, file: &str) -> impl Iterator<Item = Result<Vec<u8>, ClientError>> {
        self.chunks(Method::GET, &format!("/runs/{}/{}", escaped(run), escaped(file)), String::new())
    }

    /// The WebSocket's frames, until it closes. While they are read, this client keeps its control.
    pub fn telemetry(&self, rate_hz: f64) -> impl Iterator<Item = Result<Value, ClientError>> {
        let token =
            self.token.as_deref().map(|token| format!("&token={}", escaped(token))).unwrap_or_default();
        let query = format!("client={}&rate_hz={rate_hz}{token}", escaped(&self.name));
        let url = format!("{}{PREFIX}/telemetry?{query}", self.url.replacen("http", "ws", 1));
        self.receive("GET /telemetry".into(), move |client| {
            let (mut socket, _) = tungstenite::connect(url).map_err(|error| client.unreachable(error))?;
            let texts = iter::from_fn(move || socket.read().ok()).filter(|message| message.is_text());
            Ok(texts.map(|text| serde_json::from_slice(&text.into_data()).map_err(io::Error::from)))
        })
    }

    fn chunks(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> impl Iterator<Item = Result<Vec<u8>, ClientError>> + use<'_> {
        let path = path.to_owned();
        self.receive(format!("{method} {path}"), move |client| {
            let mut answer = client.send(method, &path, body)?;
            Ok(iter::from_fn(move || {
                let mut chunk = Vec::new();
                let length = answer.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
                length.map(|length| (length > 0).then_some(chunk)).transpose()
            }))
        })
    }

    /// Reads the items from `open` on a separate thread, so that a frozen daemon cannot block the caller.
    fn receive<T: Send + 'static, Items: Iterator<Item = io::Result<T>>>(
        &self,
        request: String,
        open: impl FnOnce(&Self) -> Result<Items, ClientError> + Send + 'static,
    ) -> impl Iterator<Item = Result<T, ClientError>> {
        let ((sender, items), client) = (mpsc::sync_channel(1), self.clone());
        thread::spawn(move || match open(&client) {
            Ok(mut items) => {
                items.try_for_each(|item| sender.send(item.map_err(|error| client.unreachable(error))).ok())
            }
            Err(error) => sender.send(Err(error)).ok(),
        });
        iter::from_fn(move || {
            let (started, mut is_announced) = (Instant::now(), false);
            loop {
                match items.recv_timeout(INTERRUPT_CHECK_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) if started.elapsed() < NOTICE_AFTER => continue,
                    Err(RecvTimeoutError::Timeout) => {}
                    result => return result.ok(),
                }
                let (url, request) = (self.url.clone(), request.clone());
                if self.interrupts.stop_requested() {
                    return Some(Err(ClientError::Interrupted { url, request }));
                } else if started.elapsed() > TIMEOUT {
                    return Some(Err(ClientError::Silent { url, request }));
                } else if !std::mem::replace(&mut is_announced, true) {
                    tracing::info!("waiting for the daemon at {url} to answer {request}; Ctrl-C gives up");
                }
            }
        })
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
            Err(_) => self.unreachable(format!("something else answered with {status}")),
        })
    }

    fn parse(
        &self,
        chunks: impl Iterator<Item = Result<Vec<u8>, ClientError>>,
    ) -> Result<Value, ClientError> {
        let body = chunks.collect::<Result<Vec<_>, _>>()?.concat();
        serde_json::from_slice(&body).map_err(|error| self.unreachable(error))
    }

    fn unreachable(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> ClientError {
        ClientError::Unreachable { url: self.url.clone(), cause: cause.into() }
    }
}

fn escaped(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED)
}
