//! A run's inputs and sensor readings, on the loop's clock.

use super::piecewise::PiecewiseLinear;
use crate::controller::safety::ContactWatch;
use crate::settings::Bench;
use crate::signals::{Entry, GRAVITY_M_S2, Load, Motion, Request, Stamped, Tick, Vec2};

/// The longest gap between ticks within a span. After a longer one, the bench's state is unknown.
const LONGEST_GAP_S: f64 = 0.5;
/// A leg whose report stays the same for this long is standing still.
const STANDSTILL_S: f64 = 0.15;

/// The inputs to the mechanics over one step.
#[derive(Debug, Clone, Copy)]
pub struct Input {
    /// Roll and pitch from the legs' zero, without any level offset.
    pub legs_rad: [f64; 2],
    /// The free tether length in excess of `tether.length_m`.
    pub paid_out_m: f64,
}

/// A leg's reconstructed path. It follows the commands at the rate limit, and is then corrected by the leg's
/// reports. That captures the bus's delay without losing the motion between reports.
#[derive(Debug, Clone, Default)]
struct LegHistory {
    commanded: PiecewiseLinear,
    correction: PiecewiseLinear,
    position_rad: f64,
    target_rad: f64,
    reported: Option<Stamped<f64>>,
}

impl LegHistory {
    fn follow(&mut self, [from_s, to_s]: [f64; 2], rate_rad_s: f64) {
        let (ahead_rad, most_rad) = (self.target_rad - self.position_rad, rate_rad_s * (to_s - from_s));
        if ahead_rad.abs() < most_rad {
            self.position_rad = self.target_rad;
            self.commanded.push(from_s + ahead_rad.abs() / rate_rad_s, self.position_rad);
        } else {
            self.position_rad += most_rad.copysign(ahead_rad);
        }
        self.commanded.push(to_s, self.position_rad);
    }

    fn report(&mut self, at_s: f64, angle_rad: f64) {
        match self.reported {
            None => {
                *self = Self { position_rad: angle_rad, target_rad: angle_rad, ..Self::default() };
                self.commanded.push(at_s, angle_rad);
            }
            // The bus reads one leg at a time, so a tilt reading repeats the other leg's last position.
            Some(last) if last.value == angle_rad && at_s - last.at_s < STANDSTILL_S => return,
            Some(_) => {}
        }
        self.reported = Some(Stamped { at_s, value: angle_rad });
        self.correction.push(at_s, angle_rad - self.commanded.at(at_s));
    }

    fn at(&self, at_s: f64) -> f64 {
        self.commanded.at(at_s) + self.correction.at(at_s)
    }
}

#[derive(Debug, Clone)]
pub struct History {
    /// The bench as the controller believed it. Commands and the drives' reports are in these terms.
    pub believed: Bench,
    /// An offset that is added to every [`Input::paid_out_m`].
    pub paid_out_before_m: f64,
    legs: [LegHistory; 2],
    paid_out: PiecewiseLinear,
    poses: Vec<Stamped<Vec2>>,
    loads: Vec<Stamped<f64>>,
    /// The continuous spans in which the bench was armed and had no fault. At other times someone may have
    /// touched the floater. Thrust and contact also end a span, because the model has neither.
    spans_s: Vec<[f64; 2]>,
    contact: ContactWatch,
    is_in_span: bool,
    is_live: bool,
    last_clock_s: Option<f64>,
    tare_n: f64,
}

impl History {
    pub fn new(believed: &Bench) -> Self {
        Self {
            believed: believed.clone(),
            paid_out_before_m: 0.0,
            legs: Default::default(),
            paid_out: PiecewiseLinear::default(),
            poses: Vec::new(),
            loads: Vec::new(),
            spans_s: Vec::new(),
            contact: ContactWatch::new(believed),
            is_in_span: false,
            is_live: false,
            last_clock_s: None,
            tare_n: 0.0,
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        match entry {
            Entry::Tick(tick) => {
                let last_s = self.last_clock_s.replace(tick.clock_s).unwrap_or(tick.clock_s);
                self.note_drives(last_s, tick);
                self.note_sensors(tick);
                self.note_span(last_s, tick);
            }
            Entry::Request { request: Request::Tare { zero_n }, .. } if !self.is_live => {
                self.tare_n = *zero_n
            }
            Entry::Dropped { .. } => self.is_in_span = false,
            _ => {}
        }
    }

    fn note_drives(&mut self, last_s: f64, Tick { clock_s, readings, command, .. }: &Tick) {
        let table = &self.believed.table;
        for (axis, leg) in self.legs.iter_mut().enumerate() {
            let offset_rad = table.level_offset_deg[axis].to_radians();
            leg.follow([last_s, *clock_s], table.max_rate_deg_s.to_radians());
            if let Some(report) = readings.tilt.filter(|report| report.value.is_finite()) {
                let at_s = readings.drives[axis].map_or(report.at_s, |own| own.at_s.min(report.at_s));
                leg.report(at_s, report.value.as_vector_rad()[axis] - offset_rad);
            }
            match command.legs {
                Motion::MoveTo(tilt) => leg.target_rad = tilt.as_vector_rad()[axis] - offset_rad,
                Motion::Halt => leg.target_rad = leg.position_rad,
                Motion::Idle => {}
            }
        }
        if let Some(Stamped { at_s, value }) = readings.length_m {
            self.paid_out.push(at_s, value - self.believed.tether.length_m);
        }
    }

    fn note_sensors(&mut self, Tick { readings, .. }: &Tick) {
        if let Some(Stamped { at_s, value: Some(pose) }) = readings.pose
            && (at_s + pose.x_m + pose.y_m).is_finite()
        {
            self.poses.push(Stamped { at_s, value: pose.position_m() });
            self.contact.observe(Stamped { at_s, value: pose }, Vec2::zeros(), readings);
        }
        for Stamped { at_s, value } in readings.loads.iter().copied() {
            if let Load::TensionN(reading_n) = value
                && (at_s + reading_n).is_finite()
            {
                self.loads.push(Stamped { at_s, value: reading_n - self.tare_n });
            }
        }
    }

    fn note_span(&mut self, last_s: f64, Tick { clock_s, status, command, .. }: &Tick) {
        self.is_live = status.state.is_live();
        let is_pushed = command.thrust.force_n != [0.0; 2] || self.contact.is_touching(*clock_s);
        let is_free = self.is_live && status.faults.is_empty() && !is_pushed;
        let goes_on = self.is_in_span && (0.0..=LONGEST_GAP_S).contains(&(clock_s - last_s));
        match self.spans_s.last_mut() {
            Some(span_s) if is_free && goes_on => span_s[1] = *clock_s,
            _ => self.spans_s.extend(is_free.then_some([*clock_s; 2])),
        }
        self.is_in_span = is_free;
    }

    /// Consecutive intervals of `length_s`, starting `first_s` into each span.
    pub fn tiles(&self, first_s: f64, length_s: f64) -> impl Iterator<Item = [f64; 2]> {
        self.spans_s.iter().flat_map(move |[from_s, to_s]| {
            let edge_s = move |index: u32| from_s + first_s + f64::from(index) * length_s;
            (0..((to_s - edge_s(0)) / length_s) as u32).map(move |index| [edge_s(index), edge_s(index + 1)])
        })
    }

    /// The span that the latest tick is in.
    pub fn present_span_s(&self) -> Option<[f64; 2]> {
        self.spans_s.last().copied().filter(|_| self.is_in_span)
    }

    /// The inputs for one step: the legs' mean angles during it, and the spool's position at its end.
    pub fn input(&self, from_s: f64, step_s: f64) -> Input {
        let mean_rad =
            |leg: &LegHistory| (leg.at(from_s + 0.25 * step_s) + leg.at(from_s + 0.75 * step_s)) / 2.0;
        Input {
            legs_rad: self.legs.each_ref().map(mean_rad),
            paid_out_m: self.paid_out_before_m + self.paid_out.at(from_s + step_s),
        }
    }

    /// The velocity error that the floater may accumulate over the span, because a bus reports the legs'
    /// positions only intermittently. The uncertainty between two reports is the change in how far the leg
    /// trails its commands.
    pub fn unknown_speed_m_s(&self, span_s: [f64; 2]) -> f64 {
        let pieces = self.legs.iter().flat_map(|leg| leg.correction.pieces(span_s));
        let each_m_s = pieces.map(|[duration_s, change_rad]| GRAVITY_M_S2 * change_rad * duration_s / 2.0);
        each_m_s.map(|speed_m_s| speed_m_s * speed_m_s).sum::<f64>().sqrt()
    }

    /// The poses that arrived in the span, excluding its start and including its end.
    pub fn poses(&self, span_s: [f64; 2]) -> &[Stamped<Vec2>] {
        within(&self.poses, span_s)
    }

    /// The tared loads that arrived in the span, excluding its start and including its end.
    pub fn loads(&self, span_s: [f64; 2]) -> &[Stamped<f64>] {
        within(&self.loads, span_s)
    }

    pub fn forget_before(&mut self, at_s: f64) {
        for leg in &mut self.legs {
            leg.commanded.forget_before(at_s);
            leg.correction.forget_before(at_s);
        }
        self.paid_out.forget_before(at_s);
        self.poses.retain(|sample| sample.at_s >= at_s);
        self.loads.retain(|sample| sample.at_s >= at_s);
        self.spans_s.retain(|span_s| span_s[1] >= at_s);
    }
}

fn within<T>(samples: &[Stamped<T>], span_s: [f64; 2]) -> &[Stamped<T>] {
    let [first, end] = span_s.map(|limit_s| samples.partition_point(|sample| sample.at_s <= limit_s));
    samples.get(first..end).unwrap_or_default()
}
