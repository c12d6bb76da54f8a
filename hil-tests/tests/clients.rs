//! Peers that misbehave: clients that idle, a daemon that freezes, and output that cannot be written.

use std::fs::File;
use std::io::{ErrorKind, Read, Write, pipe};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use hil_tests::{Lab, Process, Signal, binary, real_time, wait_until};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::Value;

/// Shorter than the daemon's idle time-out, so that no answer is owed to that.
const ANSWER_PATIENCE: Duration = Duration::from_secs(8);
const WEBSOCKET: &str = "GET /api/v1/telemetry?rate_hz=1 HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n\
    Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
/// All that each kind of idle client ever sends.
const IDLERS: [&str; 5] = [
    "",
    "POST /api/v1/note HTTP/1.1\r\nHo",
    "POST /api/v1/note HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
    "GET /api/v1/status HTTP/1.1\r\nHost: localhost\r\n\r\n",
    "GET /api/v1/runs/large/run.mcap HTTP/1.1\r\nHost: localhost\r\n\r\n",
];
const LARGE_BYTES: u64 = 64 << 20;

struct Daemon {
    process: Process,
    address: String,
}

impl Daemon {
    fn start(lab: &Lab, descriptors: u32, flags: &[&str]) -> Self {
        File::create(lab.write("runs/large/run.mcap", "")).unwrap().set_len(LARGE_BYTES).unwrap();
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!(r#"ulimit -n {descriptors} && exec "$@""#), "sh"]).arg(binary());
        limited.args(["serve", "--listen", "127.0.0.1:0", "--set", "twin.segments=5"]).args(flags);
        limited.current_dir(lab.path(""));
        let mut process = Process::start(limited);
        process.wait_until("its address", |process| process.stdout().ends_with('\n'));
        Self { address: process.stdout().trim().replace("http://", ""), process }
    }

    fn connect(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect_timeout(&self.address.parse().unwrap(), ANSWER_PATIENCE).unwrap();
        stream.set_read_timeout(Some(ANSWER_PATIENCE)).unwrap();
        // The daemon may have evicted it already.
        let _ = stream.write_all(request.as_bytes());
        stream
    }

    fn begin(&self, method: &str, path: &str) -> TcpStream {
        self.connect(&format!("{method} /api/v1{path} HTTP/1.0\r\nHost: localhost\r\n\r\n"))
    }

    #[track_caller]
    fn call(&self, method: &str, path: &str) -> Value {
        let mut answer = String::new();
        self.begin(method, path).read_to_string(&mut answer).unwrap();
        assert_eq!(&answer[9..12], "200", "{answer}");
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn freeze(&mut self) {
        self.process.signal(Signal::STOP);
        let threads = format!("/proc/{}/task", self.process.id());
        wait_until("the daemon to freeze", || {
            let mut threads = std::fs::read_dir(&threads).unwrap().flatten();
            threads.all(|thread| {
                std::fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") T "))
            })
        });
    }
}

#[test]
fn idle_connections_of_any_kind_keep_out_neither_a_stop_nor_a_recording() {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let _turn = real_time();
    for descriptors in [1024, 160] {
        let lab = Lab::new();
        let daemon = Daemon::start(&lab, descriptors, &[]);
        let mut websockets = Vec::new();
        loop {
            let (mut socket, mut head) = (daemon.connect(WEBSOCKET), [0; 12]);
            socket.read_exact(&mut head).unwrap();
            match &head {
                b"HTTP/1.1 101" => websockets.push(socket),
                _ => break assert_eq!(&head, b"HTTP/1.1 503"),
            }
        }
        assert_eq!(websockets.len(), if descriptors == 1024 { 256 } else { 10 });
        for request in IDLERS {
            let _idle: Vec<_> = (0..1030).map(|_| daemon.connect(request)).collect();
            assert!(daemon.call("POST", "/arm")["recording"].is_string(), "{request}");
            let state = daemon.call("POST", "/stop")["state"].take();
            assert!(state != "armed" && state != "running", "{request}");
            wait_until("the end of the run", || daemon.call("GET", "/status")["recording"].is_null());
            let run = daemon.call("GET", "/status")["last_run"].take();
            assert!(run["files"].as_array().unwrap().contains(&"summary.json".into()), "{run}");
            daemon.call("POST", "/reset");
        }
    }
}

#[test]
fn idle_connections_are_timed_out_and_a_watching_client_is_not() {
    let lab = Lab::new();
    let daemon = Daemon::start(&lab, 1024, &[]);
    let mut watch = lab.start(["ctl", "--url", &daemon.address, "watch"]);
    watch.wait_until("a sample", |watch| !watch.stdout().is_empty());
    // A later one is timed out later, so the download is not read until it has been cut off.
    let mut idle: Vec<_> = IDLERS.iter().rev().map(|request| daemon.connect(request)).collect();
    idle[0].read_exact(&mut [0]).unwrap();
    let download = format!("/proc/{}/fd", daemon.process.id());
    wait_until("the download's file to be closed", || {
        let mut open = std::fs::read_dir(&download).unwrap().flatten();
        !open.any(|file| file.path().read_link().is_ok_and(|path| path.ends_with("large/run.mcap")))
    });
    for mut stream in idle {
        let mut received = Vec::new();
        wait_until("the daemon to hang up", || {
            !stream.read_to_end(&mut received).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        });
        assert!((received.len() as u64) < LARGE_BYTES);
    }
    let seen = watch.stdout().len();
    watch.wait_until("another sample", |watch| watch.stdout().len() > seen);
    lab.run(["ctl", "--url", &daemon.address, "fetch", "large", "--out", "copy"]).expect_code(0);
    assert_eq!(lab.path("copy/run.mcap").metadata().unwrap().len(), LARGE_BYTES);
}

#[test]
fn commands_say_that_they_wait_for_a_frozen_daemon_and_can_be_interrupted() {
    let (lab, _turn) = (Lab::new(), real_time());
    let _bench = lab.emulate("bench", &[]);
    let mut daemon = Daemon::start(&lab, 1024, &["--plant", "hardware", "--bench", "bench/bench.toml"]);
    let start =
        |words: &str| lab.start(words.replace("ctl", &format!("ctl --url {}", daemon.address)).split(' '));
    let mut watch = start("ctl watch");
    watch.wait_until("a sample", |watch| !watch.stdout().is_empty());
    let address = daemon.address.clone();
    daemon.freeze();
    let commands = [
        "level --bench bench/bench.toml",
        "reset --bench bench/bench.toml",
        "run position-lqr --plant hardware --bench bench/bench.toml",
        "ctl status",
        "ctl --wait 100 arm",
        "ctl run position-lqr",
        "ctl watch",
    ];
    let commands =
        commands.map(|words| lab.start(words.replace("ctl", &format!("ctl --url {address}")).split(' ')));
    for mut command in commands.into_iter().chain([watch]) {
        command.wait_for_log(&format!("waiting for the daemon at http://{address}"));
        command.signal(Signal::INT);
        command.wait().expect_code(130);
    }
}

#[test]
fn a_frozen_daemon_takes_the_stops_of_clients_that_have_given_up() {
    let (lab, _turn) = (Lab::new(), real_time());
    let mut daemon = Daemon::start(&lab, 1024, &[]);
    daemon.freeze();
    drop(daemon.begin("POST", "/emergency-stop"));
    daemon.process.signal(Signal::CONT);
    wait_until("the latch", || daemon.call("GET", "/status")["faults"][0]["name"] == "emergency_stop");
}

#[test]
fn a_frozen_daemon_does_not_arm_for_a_client_that_has_given_up() {
    let (lab, _turn) = (Lab::new(), real_time());
    let mut daemon = Daemon::start(&lab, 1024, &[]);
    daemon.freeze();
    for rest in
        ["HTTP/1.0\r\nHost: localhost\r\n\r\n", "HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}"]
    {
        drop(daemon.connect(&format!("POST /api/v1/arm {rest}")));
    }
    daemon.process.signal(Signal::CONT);
    let clock_s = || daemon.call("GET", "/status")["clock_s"].as_f64().unwrap();
    let woken_s = clock_s();
    wait_until("the time that arming would take", || clock_s() > woken_s + 1.0);
    assert_eq!(daemon.call("GET", "/status")["runs_started"], 0);
}

#[test]
fn a_result_that_cannot_be_written_is_an_error_unless_its_reader_has_left() {
    let lab = Lab::new();
    let daemon = Daemon::start(&lab, 1024, &[]);
    let start = |words: &str, stdout: std::process::Stdio| {
        let mut command = lab.command(words.split(' '));
        command.env("TIPTILT_URL", &daemon.address);
        Process::start_with(command, |command| command.stdout(stdout)).wait()
    };
    let full = || File::create("/dev/full").unwrap().into();
    start("run position-lqr --json --out run", full()).expect_code(3).expect_log(&["No space left"]);
    assert_eq!(lab.summary("run")["outcome"], "pass");
    for words in [
        "export run --csv -",
        "completions bash",
        "schema bench",
        "--help",
        "--version",
        "ctl status",
        "ctl watch",
    ] {
        assert_ne!(start(words, full()).expect_log(&["error: ", "No space left"]).code, Some(0), "{words}");
        let (_, closed) = pipe().unwrap();
        assert_eq!(start(words, closed.into()).expect_code(0).stderr, "", "{words}");
    }
}
