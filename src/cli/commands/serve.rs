//! `tiptilt serve`

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::cli::options::{ControllerOption, SettingsOptions, variant};
use crate::cli::remote::TokenOptions;
use crate::cli::{Exit, Failure, devices, numbers, output};
use crate::daemon;
use crate::daemon::{AccessPolicy, Config, DEFAULT_ADDRESS, ServeError};
use crate::session::Options;
use crate::settings::Layers;
use crate::signals::PlantKind;

/// Run the daemon, with its console and API
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tiptilt serve --open\n  tiptilt serve --plant hardware --bench lab/bench.toml"
)]
pub struct Arguments {
    /// The initial plant, which can be changed while the bench is idle
    #[arg(long, value_parser = variant::<PlantKind>(), default_value_t)]
    plant: PlantKind,
    /// The address to listen on. Any address other than loopback needs a token; port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    /// Open the console in a browser
    #[arg(long)]
    open: bool,
    /// Where runs are recorded
    #[arg(long, value_name = "DIR", default_value = "runs")]
    runs: PathBuf,
    #[command(flatten)]
    token: TokenOptions,
    /// A host name that clients may use, besides localhost and IP addresses; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Send every cycle as JSON over UDP, to PlotJuggler [default: 127.0.0.1:9870]
    #[arg(long, value_name = "ADDR", value_parser = address, num_args = 0..=1, default_missing_value = "127.0.0.1:9870")]
    plotjuggler: Option<SocketAddr>,
    /// Refuse to arm with less free disk than this
    #[arg(long, value_name = "MB", default_value_t = 500)]
    min_free_mb: u64,
    /// Continue in a new file when a recording reaches this size
    #[arg(long, value_name = "MB", default_value_t = 256.0, value_parser = numbers::within(0.1, 1e6))]
    split_mb: f64,
    /// The seed for a simulated bench's noise
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    controller: ControllerOption,
}

pub fn run(mut arguments: Arguments) -> Result<Exit, Failure> {
    arguments.settings.overrides.extend(arguments.controller.assignment());
    let Arguments { plant, listen, seed, plotjuggler, .. } = arguments;
    let token = arguments.token.read()?;
    let policy =
        AccessPolicy::new(listen, token.clone(), arguments.allow_host).map_err(Failure::bad_input)?;
    let config = Config {
        layers: Layers::read(&arguments.settings.sources(None))?,
        options: Options { plant, seed, real_time: true, allow_unstable: false },
        runs_dir: arguments.runs,
        min_free_bytes: arguments.min_free_mb.saturating_mul(1_000_000),
        part_limit_bytes: (arguments.split_mb * 1e6) as u64,
        plotjuggler,
    };
    let listener = TcpListener::bind(listen).map_err(|error| {
        Failure::bad_input(format_args!("cannot listen on {listen}: {error}; choose another with --listen"))
    })?;

    let guard = devices::guard()?;
    let ready = |url: &str| {
        tracing::info!("serving the {plant} at {url}");
        output::result(url);
        if arguments.open {
            open_browser(format!(
                "{url}/{}",
                token.map(|token| format!("#token={token}")).unwrap_or_default()
            ));
        }
    };
    match daemon::serve(config, listener, policy, &guard.interrupts, ready) {
        Ok(()) => Ok(Exit::Interrupted),
        Err(ServeError::Session(error)) => Err(error.into()),
        Err(error) => Err(Failure::fault(error)),
    }
}

fn open_browser(url: String) {
    let program = std::env::var("BROWSER").unwrap_or_else(|_| "xdg-open".into());
    std::thread::spawn(move || {
        let mut command = Command::new(&program);
        let status =
            command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        if !status.is_ok_and(|status| status.success()) {
            tracing::warn!("{program} could not open a browser; open the address by hand, or set BROWSER");
        }
    });
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(Iterator::min);
    first.ok_or_else(|| format!("give an address and a port, such as {DEFAULT_ADDRESS}"))
}
