//! The loop's latest state, straight from the cycle's thread.

use std::sync::{Arc, Mutex};

use triple_buffer::{Input, Output, triple_buffer};

use super::injected::Injected;
use super::sink::Gap;
use super::{RunLog, StopCount};
use crate::plants::hardware::locked;
use crate::signals::{
    Device, DriveCondition, Fault, FaultSet, Interlocks, LinkStatus, PoseSample, State, Tick,
};

/// Everything that is known after a cycle.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub tick: Tick,
    /// The tick's latched faults, and those that the next cycle will raise.
    pub latched: FaultSet,
    /// The device of each latched fault that has one.
    pub fault_devices: arrayvec::ArrayVec<(Fault, Device), 64>,
    /// The camera's last frame.
    pub pose: Option<PoseSample>,
    /// The interlock inputs, as last read.
    pub interlocks: Option<Interlocks>,
    /// Each drive's condition, as last read.
    pub conditions: [Option<DriveCondition>; 3],
    /// The count of stops that the cycle has seen.
    pub stops: StopCount,
    /// Whether the cycle has seen that the process is exiting.
    pub is_exiting: bool,
    /// How many messages have been dealt with.
    pub messages: u64,
    /// Whether a stop cancelled the last message, so that it was not carried out.
    pub was_cancelled: bool,
    /// Whether the engine has a task. Until it has, no cycle runs.
    pub has_task: bool,
    /// The clock at the present task's first cycle.
    pub task_began_s: f64,
    /// Whether a run is in progress, from its first cycle until its bench has stopped.
    pub is_in_run: bool,
    /// The log of the present run, or of the last one.
    pub log: RunLog,
    pub gap: Gap,
    /// The status of the link to the present run's external law.
    pub law: LinkStatus,
    pub injected: Injected,
    /// Whether the cycle's thread has hung or panicked, so that this is the last snapshot that it published.
    pub is_broken: bool,
}

impl Snapshot {
    /// Makes this a copy of `source`. Unlike `clone_from`, it leaves out the unused room in the lists, which
    /// is most of a snapshot.
    pub(super) fn copy_from(&mut self, source: &Self) {
        let Self {
            ref tick,
            latched,
            ref fault_devices,
            pose,
            interlocks,
            conditions,
            stops,
            is_exiting,
            messages,
            was_cancelled,
            has_task,
            task_began_s,
            is_in_run,
            ref log,
            gap,
            law,
            ref injected,
            is_broken,
        } = *source;
        self.tick.copy_from(tick);
        self.fault_devices.clone_from(fault_devices);
        self.log.copy_from(log);
        self.injected.copy_from(injected);
        (self.latched, self.pose, self.interlocks, self.conditions) = (latched, pose, interlocks, conditions);
        (self.stops, self.is_exiting, self.is_broken) = (stops, is_exiting, is_broken);
        (self.messages, self.was_cancelled, self.gap, self.law) = (messages, was_cancelled, gap, law);
        (self.has_task, self.task_began_s, self.is_in_run) = (has_task, task_began_s, is_in_run);
    }

    pub fn device_of(&self, fault: Fault) -> Option<Device> {
        self.fault_devices.iter().find(|(known, _)| *known == fault).map(|(_, device)| *device)
    }

    /// Whether a stop is under way, or a run is about to end with one.
    pub fn is_stopping(&self) -> bool {
        self.tick.status.state == State::Stopping
            || (self.is_in_run && (self.log.ending.is_some() || !self.latched.is_empty()))
    }

    /// Latches a fault on behalf of a cycle that has hung or panicked.
    fn mark_broken(&mut self, fault: Fault) {
        self.latched.insert(fault);
        self.log.raise(fault, None);
        (self.tick.status.state, self.tick.status.faults) = (State::Faulted, self.latched);
        (self.tick.status.level, self.is_in_run, self.is_broken) = (None, false, true);
    }
}

/// A latest-value cell. Its writer never waits; its readers wait only for each other.
#[derive(Clone)]
pub struct SnapshotCell(Arc<Mutex<Output<Snapshot>>>);

impl SnapshotCell {
    pub fn new(first: &Snapshot) -> (Input<Snapshot>, Self) {
        let (input, output) = triple_buffer(first);
        (input, Self(Arc::new(Mutex::new(output))))
    }

    /// Calls `look` on the latest snapshot. It must be brief, since it blocks the other readers.
    pub fn read<T>(&self, look: impl FnOnce(&Snapshot) -> T) -> T {
        self.change(|snapshot| look(snapshot))
    }

    pub fn get(&self) -> Snapshot {
        self.read(Snapshot::clone)
    }

    pub(super) fn mark_broken(&self, fault: Fault) {
        self.change(|snapshot| snapshot.mark_broken(fault));
    }

    /// Updates the count of stops in a broken loop's last snapshot, so that an emergency stop still latches.
    pub(super) fn count_stops(&self, stops: StopCount) {
        self.change(|snapshot| {
            if std::mem::replace(&mut snapshot.stops, stops).emergency != stops.emergency {
                snapshot.mark_broken(Fault::EmergencyStop);
            }
        });
    }

    fn change<T>(&self, work: impl FnOnce(&mut Snapshot) -> T) -> T {
        let mut output = locked(&self.0);
        // A thread that was given up on may still wake and publish.
        if !output.output_buffer().is_broken {
            output.update();
        }
        work(output.output_buffer_mut())
    }
}
