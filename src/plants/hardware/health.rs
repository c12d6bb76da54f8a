//! Statistics and diagnostics of the link to a device.

pub const MAX_QUOTED_BYTES: usize = 48;
/// Samples that arrive less than this far apart count as one batch.
const BATCH_S: f64 = 0.001;
/// The longest wait for a load cell that keeps showing that it is starting up.
pub const MAX_START_UP_S: f64 = 20.0;

#[derive(Debug, Clone, Default)]
pub struct LinkStatistics {
    /// Whether the port or connection is open. It is `None` until the first attempt.
    pub connected: Option<bool>,
    /// What has gone wrong since the last good sample, and what to try.
    pub trouble: Option<String>,
    pub rejected: u64,
    pub last_rejected: Option<String>,
    pub samples: u64,
    /// The number of samples that arrived in a batch with the previous one.
    pub batched: u64,
    pub last_s: Option<f64>,
    /// A load cell's resolution, which is the step of its last digit.
    pub resolution: Option<f64>,
    /// Whether a load cell's readings are raw counts, because it has no scale.
    pub is_raw: bool,
    /// The first bytes that a load cell has sent since its last line ending.
    pub unended: Vec<u8>,
    /// The time until which a load cell without any reading may still be starting up.
    pub starting_until_s: f64,
    /// Whether the camera's frames suggest that `camera.up` names the wrong axis.
    pub has_wrong_up: bool,
    intervals_s: f64,
    squared_intervals_s2: f64,
}

impl LinkStatistics {
    pub fn heard(&mut self, at_s: f64) {
        if let Some(last_s) = self.last_s.replace(at_s) {
            self.intervals_s += at_s - last_s;
            self.squared_intervals_s2 += (at_s - last_s).powi(2);
            self.batched += u64::from(at_s - last_s < BATCH_S);
        }
        self.samples += 1;
        self.trouble = None;
    }

    pub fn is_starting(&self, now_s: f64) -> bool {
        self.samples == 0 && now_s < self.starting_until_s
    }

    pub fn rate_hz(&self) -> Option<f64> {
        (self.intervals_s > 0.0).then(|| (self.samples - 1) as f64 / self.intervals_s)
    }

    /// The standard deviation of the time between samples.
    pub fn jitter_s(&self) -> Option<f64> {
        let mean_s = 1.0 / self.rate_hz()?;
        Some((self.squared_intervals_s2 / (self.samples - 1) as f64 - mean_s.powi(2)).max(0.0).sqrt())
    }
}

/// The first bytes of a device's message, escaped for printing.
pub fn quote(bytes: &[u8]) -> String {
    let shown = bytes.get(..MAX_QUOTED_BYTES).unwrap_or(bytes);
    format!("\"{}{}\"", shown.escape_ascii(), if shown.len() < bytes.len() { "..." } else { "" })
}
