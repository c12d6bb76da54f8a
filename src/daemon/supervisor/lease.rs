//! The control lease, which says which client has control. It reads no clock: the caller supplies the time.

use std::collections::HashMap;

use crate::daemon::api::{ApiError, ControlHolder, ErrorCode};

pub const ANONYMOUS: &str = "anonymous";
/// How long a client without a WebSocket keeps control after its last request.
const LEASE_S: f64 = 10.0;
/// A WebSocket counts as disconnected if it answers no ping for this long.
const SILENCE_S: f64 = 3.0;

#[derive(Default)]
pub struct Lease {
    holder: Option<Holder>,
    /// Each socket's client, and when it was last heard.
    sockets: HashMap<u64, (String, f64)>,
}

struct Holder {
    client: String,
    renewed_s: f64,
    connected: bool,
}

impl Lease {
    /// Gives control to `client`, and returns whether it is a new holder.
    pub fn take(&mut self, client: &str, force: bool, now_s: f64) -> Result<bool, ApiError> {
        let other = self.holder.as_ref().filter(|holder| holder.client != client);
        if let Some(other) = other.filter(|_| !force) {
            return Err(ErrorCode::NotInControl.because(format_args!(
                "{} has control; wait, or take it over with `tiptilt ctl control --force` or in the console",
                other.client
            )));
        }
        let is_new = other.is_some() || self.holder.is_none();
        let connected = self.is_connected(client, now_s);
        self.holder = Some(Holder { client: client.to_owned(), renewed_s: now_s, connected });
        Ok(is_new)
    }

    pub fn renew(&mut self, client: &str, now_s: f64) {
        if let Some(holder) = self.holder.as_mut().filter(|holder| holder.client == client) {
            holder.renewed_s = now_s;
        }
    }

    pub fn release(&mut self, client: &str) {
        self.holder.take_if(|holder| holder.client == client);
    }

    pub fn connect(&mut self, socket: u64, client: String, now_s: f64) {
        self.sockets.insert(socket, (client, now_s));
    }

    pub fn hear(&mut self, socket: u64, now_s: f64) {
        self.sockets.entry(socket).and_modify(|(_, heard_s)| *heard_s = now_s);
    }

    pub fn disconnect(&mut self, socket: u64) {
        self.sockets.remove(&socket);
    }

    /// Ends the lease of a client that has disconnected or timed out, and returns that client's name.
    pub fn expire(&mut self, now_s: f64) -> Option<String> {
        let connected = self.is_connected(&self.holder.as_ref()?.client, now_s);
        let has_vanished = |holder: &mut Holder| {
            let was_connected = std::mem::replace(&mut holder.connected, connected);
            !connected && (was_connected || now_s - holder.renewed_s > LEASE_S)
        };
        self.holder.take_if(has_vanished).map(|holder| holder.client)
    }

    pub fn controller(&self, now_s: f64) -> Option<ControlHolder> {
        self.holder.as_ref().map(|holder| ControlHolder {
            client: holder.client.clone(),
            connected: holder.connected,
            expires_in_s: (!holder.connected).then_some((holder.renewed_s + LEASE_S - now_s).max(0.0)),
        })
    }

    /// Whether the client has a live WebSocket. Anonymous ones do not count, so that an unnamed viewer cannot
    /// keep an unnamed script's lease alive.
    fn is_connected(&self, client: &str, now_s: f64) -> bool {
        client != ANONYMOUS
            && self.sockets.values().any(|(name, heard_s)| name == client && now_s - heard_s <= SILENCE_S)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_lapses_ten_seconds_after_its_last_renewal() {
        let mut lease = Lease::default();
        assert!(lease.take("a", false, 0.0).unwrap());
        lease.renew("a", 5.0);
        lease.renew("b", 9.0);
        assert_eq!(lease.expire(14.9), None);
        assert!(lease.take("b", false, 14.9).is_err());
        assert_eq!(lease.expire(15.1).as_deref(), Some("a"));
    }

    #[test]
    fn a_socket_holds_control_until_it_falls_silent() {
        let mut lease = Lease::default();
        lease.connect(1, "a".into(), 0.0);
        lease.take("a", false, 0.0).unwrap();
        lease.hear(1, 99.0);
        assert_eq!(lease.expire(101.9), None);
        assert_eq!(lease.expire(102.1).as_deref(), Some("a"));
    }

    #[test]
    fn a_nameless_socket_holds_nothing() {
        let mut lease = Lease::default();
        lease.take(ANONYMOUS, false, 0.0).unwrap();
        lease.connect(1, ANONYMOUS.into(), 10.0);
        assert_eq!(lease.expire(10.1).as_deref(), Some(ANONYMOUS));
    }
}
