//! Plays a script: wait for the sensors, arm, prepare, step through, stop.

use super::{Cues, Director, Ending, Script};
use crate::settings::Prepare;
use crate::signals::{Goal, PositionLaw, Request, Row, Signal, State, Tick, Trajectory};

/// How long to wait for the bench to become ready. An Arduino is silent for up to 3 s after its port is
/// opened.
pub const ARM_WITHIN_S: f64 = 5.0;
const SETTLED_SPEED_M_S: f64 = 0.002;
const SETTLED_FOR_S: f64 = 0.5;
/// The tolerance for comparing times, which are sums of periods and so have rounding errors.
const ROUNDING_S: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
enum Stage {
    New,
    AwaitingSensors { since_s: f64 },
    Preparing { prepare_s: f64 },
    Running { zero_s: f64 },
    Over(Ending),
}

#[derive(Debug)]
pub struct Sequencer {
    script: Script,
    stage: Stage,
    /// The stage to return to if the bench stopped being ready just as it was asked to arm.
    arming: Option<Stage>,
    next_step: usize,
    next_injection: usize,
    /// The total time by which waits have delayed the remaining steps.
    waited_s: f64,
    /// The time since which the awaited condition has held.
    holding_since_s: Option<f64>,
    goal_step: Option<GoalStep>,
}

/// The step whose goal is active.
#[derive(Debug, Clone, Copy)]
struct GoalStep {
    index: usize,
    began_s: f64,
    next_later_goal: usize,
}

impl Sequencer {
    pub fn new(script: Script) -> Self {
        Self {
            script,
            stage: Stage::New,
            arming: None,
            next_step: 0,
            next_injection: 0,
            waited_s: 0.0,
            holding_since_s: None,
            goal_step: None,
        }
    }

    fn advance(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Stage {
        let status = &last.status;
        if let Some(waiting) = self.arming.take().filter(|_| status.state == State::Idle) {
            (self.stage, self.next_step, self.next_injection) = (waiting, 0, 0);
        }
        match self.stage {
            Stage::Over(_) => self.stage,
            // There is no valid status until one cycle has run.
            Stage::New => Stage::AwaitingSensors { since_s: clock_s },
            _ if !status.faults.is_empty() => Stage::Over(Ending::Faulted),
            Stage::AwaitingSensors { since_s } => match status.blocker {
                Some(blocker) if clock_s - since_s > ARM_WITHIN_S => Stage::Over(Ending::NeverArmed(blocker)),
                Some(_) => self.stage,
                None => self.arm(clock_s, last, cues),
            },
            _ if !matches!(status.state, State::Armed | State::Running) => Stage::Over(Ending::Stopped),
            Stage::Preparing { prepare_s } => match self.script.prepare.clone() {
                Some(prepare) if !self.has_settled(&prepare, clock_s, &last.row) => match clock_s - prepare_s
                    > prepare.timeout_s
                {
                    true => Stage::Over(Ending::PrepareTimedOut { error_m: last.row[Signal::PositionError] }),
                    false => self.stage,
                },
                _ => self.start(clock_s, last, cues),
            },
            Stage::Running { zero_s } => {
                self.play(clock_s - zero_s, &last.row, cues).map_or(self.stage, Stage::Over)
            }
        }
    }

    #[cold]
    fn arm(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Stage {
        self.arming = Some(self.stage);
        ask(cues, Request::Arm);
        cues.release = true;
        let Some(prepare) = &self.script.prepare else { return self.start(clock_s, last, cues) };
        let trajectory = Trajectory::step_to(prepare.position_m);
        ask(cues, Request::Goal(Goal::Position { trajectory, law: PositionLaw::Lqr, orbit: None }));
        Stage::Preparing { prepare_s: clock_s }
    }

    #[cold]
    fn start(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Stage {
        self.holding_since_s = None;
        ask(cues, Request::Start);
        self.play(0.0, &last.row, cues).map_or(Stage::Running { zero_s: clock_s }, Stage::Over)
    }

    #[cold]
    fn has_settled(&mut self, prepare: &Prepare, clock_s: f64, row: &Row) -> bool {
        let still =
            row[Signal::PositionError] <= prepare.tolerance_m && row[Signal::Speed] <= SETTLED_SPEED_M_S;
        self.has_held(still, clock_s, SETTLED_FOR_S)
    }

    fn has_held(&mut self, holds: bool, now_s: f64, for_s: f64) -> bool {
        self.holding_since_s = holds.then(|| self.holding_since_s.unwrap_or(now_s));
        self.holding_since_s.is_some_and(|since_s| now_s - since_s + ROUNDING_S >= for_s)
    }

    /// Issues the requests and injections that are due at `t_s`. Returns the ending, once there is one.
    #[inline(always)]
    fn play(&mut self, t_s: f64, row: &Row, cues: &mut Cues) -> Option<Ending> {
        let over = t_s > self.script.duration_s + ROUNDING_S;
        while let Some((at_s, injection)) = self.script.injections.get(self.next_injection) {
            if *at_s > t_s + ROUNDING_S || cues.injections.try_push(*injection).is_err() {
                break;
            }
            self.next_injection += 1;
        }
        self.play_later_goal(t_s, cues);
        while let Some(step) = self.script.steps.get(self.next_step) {
            let (index, late_s) = (self.next_step, t_s - (step.at_s + self.waited_s));
            // Room is left for the runtime's own requests. What does not fit goes in the next cycle.
            if late_s < -ROUNDING_S || cues.requests.remaining_capacity() < step.requests.len() + 2 {
                return over.then_some(Ending::OutOfTime { step: index });
            }
            if let Some((signal, wait)) = step.wait_for {
                let value = row.get(signal);
                let within = |value: f64| {
                    wait.min.is_none_or(|min| value >= min) && wait.max.is_none_or(|max| value <= max)
                };
                if !self.has_held(value.is_some_and(within), t_s, wait.hold_s) {
                    return (over || late_s > wait.timeout_s).then_some(Ending::WaitTimedOut {
                        step: index,
                        wait,
                        value,
                    });
                }
                (self.waited_s, self.holding_since_s) = (self.waited_s + late_s, None);
            }
            let requests = &self.script.steps[index].requests;
            requests.iter().for_each(|request| ask(cues, request.clone()));
            if requests.iter().any(|request| matches!(request, Request::Goal(_))) {
                self.goal_step = Some(GoalStep { index, began_s: t_s, next_later_goal: 0 });
            }
            self.next_step += 1;
            // The row still shows the old goal, which must not satisfy the next step's wait.
            if self.script.steps.get(self.next_step).is_some_and(|next| next.wait_for.is_some()) {
                return None;
            }
        }
        over.then_some(Ending::Completed)
    }

    fn play_later_goal(&mut self, t_s: f64, cues: &mut Cues) {
        if let Some(step) = &mut self.goal_step
            && let Some((after_s, goal)) = self.script.steps[step.index].later_goals.get(step.next_later_goal)
            && t_s + ROUNDING_S >= step.began_s + after_s
        {
            ask(cues, Request::Goal(goal.clone()));
            step.next_later_goal += 1;
        }
    }
}

fn ask(cues: &mut Cues, request: Request) {
    let _ = cues.requests.try_push(request);
}

impl Director for Sequencer {
    fn direct(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Option<Ending> {
        self.stage = self.advance(clock_s, last, cues);
        if let Stage::Over(ending) = self.stage { Some(ending) } else { None }
    }
}
