//! A piecewise linear function of time, which is constant outside its knots.

#[derive(Debug, Clone, Default)]
pub struct PiecewiseLinear(Vec<[f64; 2]>);

impl PiecewiseLinear {
    /// Appends a knot. One that is not finite, or not later than the last, is ignored.
    pub fn push(&mut self, at_s: f64, value: f64) {
        if (at_s + value).is_finite() && self.0.last().is_none_or(|last| at_s > last[0]) {
            match &mut self.0[..] {
                [.., before, last] if before[1] == value && last[1] == value => last[0] = at_s,
                _ => self.0.push([at_s, value]),
            }
        }
    }

    /// The value at a time, or zero if there are no knots.
    pub fn at(&self, at_s: f64) -> f64 {
        let next = self.0.partition_point(|knot| knot[0] < at_s);
        match (self.0.get(next.wrapping_sub(1)), self.0.get(next)) {
            (Some([from_s, from]), Some([to_s, to])) => {
                from + (to - from) * (at_s - from_s) / (to_s - from_s)
            }
            (Some(knot), None) | (None, Some(knot)) => knot[1],
            (None, None) => 0.0,
        }
    }

    /// The duration and the change of each piece that overlaps the span.
    pub fn pieces(&self, [from_s, to_s]: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let first = self.0.partition_point(|knot| knot[0] < from_s).saturating_sub(1);
        let pairs = self.0[first..].windows(2).take_while(move |pair| pair[0][0] < to_s);
        pairs.map(|pair| [pair[1][0] - pair[0][0], pair[1][1] - pair[0][1]])
    }

    pub fn forget_before(&mut self, at_s: f64) {
        self.0.drain(..self.0.partition_point(|knot| knot[0] < at_s).saturating_sub(1));
    }
}
