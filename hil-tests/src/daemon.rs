//! `tiptilt serve` on a free port, and a plain client of it.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{Finished, Lab, Process, wait_for};

pub struct Daemon<'a> {
    lab: &'a Lab,
    pub process: Process,
    pub address: String,
}

impl<'a> Daemon<'a> {
    pub fn start(lab: &'a Lab, flags: &[&str]) -> Self {
        let usual = ["serve", "--listen", "127.0.0.1:0", "--set", "twin.segments=5"];
        Self::of(lab, lab.start([&usual, flags].concat()))
    }

    /// Waits until `process` serves.
    pub fn of(lab: &'a Lab, mut process: Process) -> Self {
        process.wait_until("its address", |process| process.stdout().ends_with('\n'));
        let address = process.stdout().trim().replace("http://", "");
        Self { lab, process, address }
    }

    /// `route` is a method and a path. HTTP/1.0 keeps the answer in one piece.
    pub fn send(&self, route: &str, headers: &str, body: &str) -> (u16, Value) {
        let host =
            if headers.contains("Host:") { String::new() } else { format!("Host: {}\r\n", self.address) };
        let (route, length) = (route.replacen(" ", " /api/v1", 1), body.len());
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!("{route} HTTP/1.0\r\n{host}{headers}Content-Length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        let answer = String::from_utf8_lossy(&answer);
        let body = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1);
        (answer[9..12].parse().unwrap(), body.unwrap_or_default())
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: &str) -> Value {
        let (code, answer) = self.send(&format!("POST {path}"), "", body);
        assert_eq!(code, 200, "{answer}");
        answer
    }

    pub fn status(&self) -> Value {
        self.send("GET /status", "", "").1
    }

    #[track_caller]
    pub fn await_status(&self, what: &str, condition: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || Some(self.status()).filter(&condition))
    }

    pub fn await_rest(&self) -> Value {
        self.await_status("the end of the run", |status| status["recording"].is_null())
    }

    pub fn start_ctl(&self, words: &str) -> Process {
        self.lab.start(["ctl", "--url", &self.address].into_iter().chain(words.split(' ')))
    }

    pub fn ctl(&self, words: &str) -> Finished {
        self.start_ctl(words).wait()
    }
}
