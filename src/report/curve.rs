//! Long signals, decimated to what a screen can show.

/// A curve, as points in order of x. A point whose y is not finite breaks the line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curve(pub(super) Vec<[f64; 2]>);

impl Curve {
    const COLUMNS: f64 = 1000.0;

    /// Keeps the lowest and highest point of each column across `span`, so that no spike is lost.
    pub fn new([from, to]: [f64; 2], points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let columns_per_unit = Self::COLUMNS / (to - from);
        let mut curve = Self::default();
        let mut column = PixelColumn::default();
        for [x, y] in points.into_iter().filter(|[x, _]| (from..=to).contains(x)) {
            let index = ((x - from) * columns_per_unit) as u32;
            if index != column.index {
                curve.append(std::mem::replace(&mut column, PixelColumn { index, ..PixelColumn::default() }));
            }
            column.add([x, y]);
        }
        curve.append(column);
        curve
    }

    fn append(&mut self, column: PixelColumn) {
        let start = self.0.len();
        if let Some([low, high]) = column.extremes {
            self.0.push(low);
            self.0.extend((high != low).then_some(high));
        }
        self.0.extend(column.break_x.map(|x| [x, f64::NAN]));
        if self.0.len() > start + 1 {
            self.0[start..].sort_by(|a, b| a[0].total_cmp(&b[0]));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ys().next().is_none()
    }

    pub fn ys(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|[_, y]| *y).filter(|y| y.is_finite())
    }

    pub fn times(&self, factor: f64) -> Self {
        Self(self.0.iter().map(|[x, y]| [*x, y * factor]).collect())
    }
}

/// The points kept from one column of pixels.
#[derive(Default)]
struct PixelColumn {
    index: u32,
    extremes: Option<[[f64; 2]; 2]>,
    break_x: Option<f64>,
}

impl PixelColumn {
    fn add(&mut self, point: [f64; 2]) {
        if !point[1].is_finite() {
            self.break_x = Some(point[0]);
            return;
        }
        let [low, high] = self.extremes.get_or_insert([point; 2]);
        if point[1] < low[1] {
            *low = point;
        } else if point[1] > high[1] {
            *high = point;
        }
    }
}

/// A path on the table. Its memory is bounded, because the spacing of the points that it keeps grows with its
/// length.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trail {
    pub(super) points_m: Vec<[f64; 2]>,
    pub(super) last_m: Option<[f64; 2]>,
    spacing_m: f64,
}

impl Trail {
    const MAX_POINTS: usize = 8192;
    const MIN_SPACING_M: f64 = 0.0005;

    pub fn push(&mut self, point_m: [f64; 2]) {
        if !point_m.iter().all(|value| value.is_finite()) {
            return;
        }
        self.last_m = Some(point_m);
        let spacing_m = self.spacing_m.max(Self::MIN_SPACING_M);
        if self.points_m.last().is_none_or(|last_m| !is_near(last_m, &point_m, spacing_m)) {
            self.points_m.push(point_m);
        }
        if self.points_m.len() >= Self::MAX_POINTS {
            self.spacing_m = 2.0 * spacing_m;
            self.points_m.dedup_by(|point_m, kept_m| is_near(point_m, kept_m, 2.0 * spacing_m));
        }
    }
}

impl FromIterator<[f64; 2]> for Trail {
    fn from_iter<I: IntoIterator<Item = [f64; 2]>>(points_m: I) -> Self {
        let mut trail = Self::default();
        points_m.into_iter().for_each(|point_m| trail.push(point_m));
        trail
    }
}

fn is_near(a: &[f64; 2], b: &[f64; 2], distance: f64) -> bool {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) < distance * distance
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_points_thin_to_a_screenful_that_keeps_the_spike_and_the_gap() {
        let y = |index| match index {
            123_456 => 9.0,
            500_000 => f64::NAN,
            _ => f64::from(index % 7),
        };
        let curve = Curve::new([0.0, 1e6], (0..1_000_000).map(|index| [f64::from(index), y(index)]));
        assert!(curve.0.len() <= 2001);
        assert!(curve.0.contains(&[123_456.0, 9.0]));
        assert_eq!(curve.0.iter().filter(|point| point[1].is_nan()).count(), 1);
        assert!(curve.0.is_sorted_by_key(|point| point[0]));
    }

    #[test]
    fn a_trail_stays_bounded_and_ends_where_the_floater_did() {
        let trail: Trail = (0..=200_000).map(|step| [f64::from(step) * 1e-3, 0.0]).collect();
        assert!((1000..Trail::MAX_POINTS).contains(&trail.points_m.len()));
        assert_eq!((trail.points_m[0], trail.last_m), ([0.0, 0.0], Some([200.0, 0.0])));
    }
}
