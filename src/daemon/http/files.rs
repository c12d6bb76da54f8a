//! Serves the console's files and those of stored runs.

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{Method, Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tower_http::services::ServeFile;

use super::extract::Body;
use crate::daemon::analysis;
use crate::daemon::api::{ApiError, Compared, ErrorCode, RunChoice, RunPair, StoredRun, StoredRuns};
use crate::daemon::runs::Runs;

static CONSOLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/daemon/console");

/// The content security policy for stored files. Reports need only inline styles and images, and the sandbox
/// keeps any stored file from acting as the console.
const STORED_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox";

#[derive(Deserialize, JsonSchema)]
pub struct RunPath {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct FilePath {
    name: String,
    file: String,
}

/// A stored file of any type.
pub struct Download {
    response: Response,
    /// The file name under which a browser saves it.
    name: String,
}

pub async fn console(method: Method, uri: Uri) -> Result<Response, ApiError> {
    let name =
        Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let file = CONSOLE.get_file(name).filter(|_| matches!(method, Method::GET | Method::HEAD));
    let file = file.ok_or_else(|| {
        ErrorCode::NotFound.because("there is no such route; /api/v1/openapi.json lists them")
    })?;
    let media_type = mime_guess::from_path(name).first_or_octet_stream();
    Ok(([(header::CONTENT_TYPE, media_type.as_ref())], file.contents()).into_response())
}

pub async fn runs(State(runs): State<Runs>) -> Result<Json<StoredRuns>, ApiError> {
    from_disk(move || Ok(Json(StoredRuns { runs: runs.list() }))).await
}

pub async fn run(
    State(runs): State<Runs>,
    path: Result<Path<RunPath>, PathRejection>,
) -> Result<Json<StoredRun>, ApiError> {
    let Path(RunPath { name }) = path.map_err(|error| ErrorCode::Malformed.because(error))?;
    from_disk(move || runs.get(&name).map(Json)).await
}

pub async fn run_file(
    State(runs): State<Runs>,
    path: Result<Path<FilePath>, PathRejection>,
    request: Request,
) -> Result<Download, ApiError> {
    let Path(FilePath { name, file }) = path.map_err(|error| ErrorCode::Malformed.because(error))?;
    let saved_as = format!("{name}.{}", file.strip_prefix("run.").unwrap_or(&file));
    let path = from_disk(move || runs.file(&name, &file)).await?;
    let file = ServeFile::new(path).try_call(request).await;
    let file = file.map_err(|error| ErrorCode::NotFound.because(error))?;
    Ok(Download { response: file.into_response(), name: saved_as })
}

pub async fn recover(
    State(runs): State<Runs>,
    Body(RunChoice { run }): Body<RunChoice>,
) -> Result<Json<StoredRun>, ApiError> {
    one_at_a_time(move || analysis::recover(&runs, &run).map(Json)).await
}

pub async fn compare(
    State(runs): State<Runs>,
    Body(pair): Body<RunPair>,
) -> Result<Json<Compared>, ApiError> {
    one_at_a_time(move || analysis::compare(&runs, &pair).map(Json)).await
}

/// Runs slow work one job at a time, so that the other disk threads stay free.
async fn one_at_a_time<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    from_disk(move || {
        let _turn = turn;
        work()
    })
    .await
}

async fn from_disk<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(read).await.map_err(|error| ErrorCode::Unavailable.because(error))?
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let disposition =
            format!("inline; filename*=UTF-8''{}", utf8_percent_encode(&self.name, NON_ALPHANUMERIC));
        let headers =
            [(header::CONTENT_SECURITY_POLICY, STORED_POLICY), (header::CONTENT_DISPOSITION, &disposition)];
        (headers, self.response).into_response()
    }
}

impl OperationOutput for Download {
    type Inner = Self;

    fn inferred_responses(
        _: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let content = [("*/*".into(), Default::default())].into();
        let file = openapi::Response { description: "The file".into(), content, ..Default::default() };
        vec![(Some(openapi::StatusCode::Code(200)), file)]
    }
}
