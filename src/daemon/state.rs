//! The I/O shell around the supervisor: it supplies the time and performs the actions.
//!
//! No lock here is held across anything slow, and the cycle takes none of them.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;

use super::Config;
use super::api::{ApiError, ErrorCode, Setup, timestamp};
use super::broadcast::Broadcaster;
use super::runs::Runs;
use super::supervisor::{Action, Answer, Command, Input, Job, LoopState, Supervisor};
use crate::plants::Clock;
use crate::plants::hardware::locked;
use crate::session::runtime::{Interrupts, Snapshot, SnapshotCell, StopCount};

/// How long the reply to a stop waits for the cycle to acknowledge it.
const STOP_TAKEN_WITHIN: Duration = Duration::from_secs(1);

type Reply = Result<Answer, ApiError>;

/// A job on its way to the executor.
pub struct Assignment {
    pub id: Option<u64>,
    pub job: Job,
    pub stops_seen: StopCount,
}

pub struct ServerState {
    pub clock: Clock,
    pub started_at: String,
    pub runs: Runs,
    pub broadcaster: Arc<Broadcaster>,
    /// The process-wide signals and stop count.
    pub interrupts: Interrupts,
    pub min_free_bytes: u64,
    supervisor: Mutex<Supervisor>,
    /// The snapshot cell of the current plant's loop.
    cell: Mutex<SnapshotCell>,
    setup: Mutex<Setup>,
    jobs: mpsc::Sender<Assignment>,
    replies: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    ids: AtomicU64,
}

impl ServerState {
    pub fn new(
        config: &Config,
        interrupts: &Interrupts,
    ) -> io::Result<(Arc<Self>, mpsc::Receiver<Assignment>)> {
        let (clock, (jobs, assigned)) = (Clock::start(), mpsc::channel());
        let state = Self {
            clock,
            started_at: timestamp(jiff::Timestamp::now()),
            runs: Runs::open(&config.runs_dir)?,
            broadcaster: Arc::new(Broadcaster::new(clock, config.plotjuggler)?),
            interrupts: interrupts.clone(),
            min_free_bytes: config.min_free_bytes,
            supervisor: Mutex::default(),
            cell: Mutex::new(SnapshotCell::new(&Snapshot::default()).1),
            setup: Mutex::default(),
            jobs,
            replies: Mutex::default(),
            ids: AtomicU64::new(0),
        };
        Ok((Arc::new(state), assigned))
    }

    /// A unique ID for a command or a WebSocket.
    pub fn new_id(&self) -> u64 {
        self.ids.fetch_add(1, Relaxed)
    }

    pub fn supervisor(&self) -> MutexGuard<'_, Supervisor> {
        locked(&self.supervisor)
    }

    /// The part of the status that the executor keeps.
    pub fn setup(&self) -> MutexGuard<'_, Setup> {
        locked(&self.setup)
    }

    pub fn cell(&self) -> SnapshotCell {
        locked(&self.cell).clone()
    }

    pub fn follow(&self, cell: &SnapshotCell) {
        *locked(&self.cell) = cell.clone();
    }

    /// Passes the loop's current state to the supervisor, then `input` if any, and performs the resulting
    /// actions.
    pub fn tell(&self, input: Option<Input>) {
        let mut supervisor = self.supervisor();
        let cycle = self.cell().read(|snapshot| LoopState {
            state: snapshot.tick.status.state,
            mode: snapshot.tick.status.mode,
            stops: snapshot.stops,
            is_in_run: snapshot.is_in_run,
            is_stopping: snapshot.is_stopping(),
            is_broken: snapshot.is_broken,
        });
        for input in [Input::Cycle(cycle)].into_iter().chain(input) {
            supervisor.handle(self.clock.now_s(), input).into_iter().for_each(|action| self.perform(action));
        }
    }

    fn perform(&self, action: Action) {
        match action {
            Action::SetStops(stops) => self.interrupts.set_stops(stops),
            Action::Perform { id, job, stops_seen } => _ = self.jobs.send(Assignment { id, job, stops_seen }),
            Action::Reply { id, result } => {
                _ = locked(&self.replies).remove(&id).map(|reply| reply.send(result))
            }
            Action::Announce { event, text } => self.broadcaster.announce(event, &text),
        }
    }

    /// Passes a command to the supervisor at once, and returns the channel on which its reply will arrive.
    pub fn submit(
        &self,
        client: String,
        stops_seen: StopCount,
        command: Command,
    ) -> oneshot::Receiver<Reply> {
        let (id, (reply, answer)) = (self.new_id(), oneshot::channel());
        locked(&self.replies).insert(id, reply);
        self.tell(Some(Input::Command { id, client, stops_seen, command }));
        answer
    }

    /// Submits a command, and waits until it has been carried out and the status reflects every stop so far.
    pub async fn send(&self, client: String, stops_seen: StopCount, command: Command) -> Reply {
        let answer = self.submit(client, stops_seen, command).await;
        let answer = answer.map_err(|_| ErrorCode::Unavailable.because("the daemon is shutting down"))??;
        let stops = self.interrupts.stops();
        let shown = async {
            while self.cell().read(|snapshot| snapshot.stops.all < stops.all) {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        let _ = tokio::time::timeout(STOP_TAKEN_WITHIN, shown).await;
        Ok(answer)
    }

    /// Whether the command's client is still waiting. One that has given up must not find the table armed
    /// later.
    pub fn is_awaited(&self, id: u64) -> bool {
        locked(&self.replies).get(&id).is_some_and(|reply| !reply.is_closed())
    }

    /// An error message if the disk has too little free space for a run.
    pub fn disk_trouble(&self) -> Option<String> {
        let free_bytes =
            self.setup().disk_free_bytes.filter(|free_bytes| *free_bytes < self.min_free_bytes)?;
        let [free_mb, needed_mb] = [free_bytes, self.min_free_bytes].map(|bytes| bytes / 1_000_000);
        let dir = self.runs.dir().display();
        Some(format!(
            "the disk is nearly full: {dir} has {free_mb} MB free, and a run needs {needed_mb} MB; move old runs away"
        ))
    }
}
