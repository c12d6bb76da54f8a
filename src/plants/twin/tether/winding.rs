//! Paying out and reeling in. The segment at the anchor changes its rest length continuously, and
//! is split when long or merged when short: releasing whole segments would make the tension jump.

use super::chain::{Node, Segment, Tether};

/// In spacings. They are more than one apart, so that a split is not undone at once.
const SPLIT_ABOVE: f64 = 1.6;
const MERGE_BELOW: f64 = 0.5;

impl Tether {
    /// Changes the free length over one step.
    pub fn wind_to(&mut self, length_m: f64, step_s: f64) {
        let paid_out_m = length_m - self.length_m;
        if paid_out_m == 0.0 {
            return;
        }
        self.length_m = length_m;
        self.segments[self.count - 1].rest_m += paid_out_m;
        while self.count > 1 && self.last_rest_m() < MERGE_BELOW * self.spacing_m {
            self.merge_last();
        }
        if self.last_rest_m() > SPLIT_ABOVE * self.spacing_m {
            if self.count < self.segments.len() {
                self.split_last(paid_out_m, step_s);
            } else {
                self.coarsen();
            }
        }
        self.share_mass(self.count.saturating_sub(2));
    }

    fn last_rest_m(&self) -> f64 {
        self.segments[self.count - 1].rest_m
    }

    fn merge_last(&mut self) {
        self.count -= 1;
        self.segments[self.count - 1] = joined(self.segments[self.count - 1], self.segments[self.count]);
        self.nodes[self.count] = self.nodes[self.count + 1];
    }

    fn split_last(&mut self, paid_out_m: f64, step_s: f64) {
        let (inner, anchor) = (self.nodes[self.count - 1], self.nodes[self.count]);
        let last = self.segments[self.count - 1];
        let span_m = anchor.position_m - inner.position_m;
        // The anchor stands still, but the fibre runs through it.
        let feed_m_s = anchor.velocity_m_s - span_m.unit() * (paid_out_m / step_s);
        // The span has yet to take up what this step pays out, all of it beside the anchor.
        let share = (self.spacing_m / (last.rest_m - paid_out_m)).clamp(0.0, 0.95);
        self.nodes[self.count] = Node {
            position_m: inner.position_m + span_m * share,
            velocity_m_s: inner.velocity_m_s + (feed_m_s - inner.velocity_m_s) * share,
            ..Node::default()
        };
        self.segments[self.count - 1].rest_m = self.spacing_m;
        self.segments[self.count] = Segment { rest_m: last.rest_m - self.spacing_m, ..last };
        self.count += 1;
        self.nodes[self.count] = anchor;
    }

    /// Merges the segments in pairs, which bounds the work of a step however much is paid out.
    fn coarsen(&mut self) {
        self.count /= 2;
        self.spacing_m *= 2.0;
        for index in 0..self.count {
            self.segments[index] = joined(self.segments[2 * index], self.segments[2 * index + 1]);
            self.nodes[index + 1] = self.nodes[2 * index + 2];
        }
        self.share_mass(0);
    }
}

fn joined(outer: Segment, inner: Segment) -> Segment {
    Segment { rest_m: outer.rest_m + inner.rest_m, ..outer }
}
