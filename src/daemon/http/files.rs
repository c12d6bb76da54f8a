//! The console's files, and those of past runs.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::{Method, Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use tokio::io::AsyncReadExt;

use crate::daemon::api::{ApiError, ErrorCode, StoredRun, StoredRuns};
use crate::daemon::hub::Hub;

static CONSOLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/daemon/console");

const CHUNK_BYTES: usize = 64 * 1024;
/// A report is one page with its style inside. In a sandbox, no stored file can act as the console.
const STORED_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox";

pub async fn console(method: Method, uri: Uri) -> Result<Response, ApiError> {
    let name =
        Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let file = CONSOLE.get_file(name).filter(|_| matches!(method, Method::GET | Method::HEAD));
    let file = file.ok_or_else(|| {
        ErrorCode::NotFound.because("there is no such route; /api/v1/openapi.json lists them")
    })?;
    Ok(([(header::CONTENT_TYPE, media_type(name))], file.contents()).into_response())
}

pub async fn runs(State(hub): State<Arc<Hub>>) -> Result<Json<StoredRuns>, ApiError> {
    from_disk(move || Ok(Json(StoredRuns { runs: hub.runs.list() }))).await
}

pub async fn run(
    State(hub): State<Arc<Hub>>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Json<StoredRun>, ApiError> {
    let Path(name) = name.map_err(|error| ErrorCode::Malformed.because(error))?;
    from_disk(move || hub.runs.get(&name).map(Json)).await
}

pub async fn run_file(
    State(hub): State<Arc<Hub>>,
    names: Result<Path<(String, String)>, PathRejection>,
) -> Result<Response, ApiError> {
    let Path((run, name)) = names.map_err(|error| ErrorCode::Malformed.because(error))?;
    let headers =
        [(header::CONTENT_TYPE, media_type(&name)), (header::CONTENT_SECURITY_POLICY, STORED_POLICY)];
    let path = from_disk(move || hub.runs.file(&run, &name)).await?;
    let file = tokio::fs::File::open(path).await.map_err(|error| ErrorCode::NotFound.because(error))?;
    let chunks = futures_util::stream::try_unfold(file, async |mut file| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        std::io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

async fn from_disk<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(read).await.map_err(|error| ErrorCode::Unavailable.because(error))?
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}
