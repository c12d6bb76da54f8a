//! The daemon's configuration, and the errors that end it.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::session::{Options, SessionError};
use crate::settings::Layers;
use crate::signals::Fault;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

pub struct Config {
    pub layers: Layers,
    pub options: Options,
    pub runs_dir: PathBuf,
    pub min_free_bytes: u64,
    pub part_limit_bytes: u64,
    pub plotjuggler: Option<SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error("the loop broke down with {0}; the legs were told to level, so look at them")]
    Broken(Fault),
    #[error("cannot serve: {0}")]
    Io(#[from] std::io::Error),
}
