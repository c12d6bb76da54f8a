//! Chart axes: the map from values to pixels, and round numbers for the ticks.

/// A linear map from a range of values to a range of pixels.
#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub values: [f64; 2],
    pub pixels: [f64; 2],
}

impl Axis {
    pub fn pixel(self, value: f64) -> f64 {
        let Self { values: [low, high], pixels: [start, end] } = self;
        start + (value - low) / (high - low) * (end - start)
    }

    /// The same axis with its values multiplied by `factor`, as for another unit.
    pub fn times(self, factor: f64) -> Self {
        Self { values: self.values.map(|value| value * factor), ..self }
    }

    /// Each tick's pixel and label, at multiples of 1, 2 or 5 that are at least `spacing` pixels apart.
    pub fn ticks(self, spacing: f64) -> Vec<(f64, String)> {
        let (values, decimals) = self.tick_values(spacing);
        let label = |value: f64| format!("{value:.decimals$}").replace('-', "−");
        values.into_iter().map(|value| (self.pixel(value), label(value))).collect()
    }

    /// The pixels of [`Self::ticks`] alone.
    pub fn tick_pixels(self, spacing: f64) -> impl Iterator<Item = f64> {
        self.tick_values(spacing).0.into_iter().map(move |value| self.pixel(value))
    }

    /// The ticks' values, and the decimals that they need.
    fn tick_values(self, spacing: f64) -> (Vec<f64>, usize) {
        let [low, high] = self.values;
        let least = (high - low) * spacing / (self.pixels[1] - self.pixels[0]).abs();
        let decade = 10_f64.powf(least.log10().floor());
        let Some(step) =
            [1.0, 2.0, 5.0, 10.0].map(|digit| digit * decade).into_iter().find(|step| *step >= least)
        else {
            return Default::default();
        };
        let decimals = (-step.log10() - 1e-9).ceil().clamp(0.0, 12.0) as usize;
        let first = (low / step - 1e-9).ceil();
        let values = (0..100)
            .map(|index| (first + f64::from(index)) * step + 0.0)
            .take_while(|value| *value <= high + step * 1e-9);
        (values.collect(), decimals)
    }
}

/// The least and greatest of the values that are finite.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// The range with a margin on each side. A single value also gets a range of some width.
pub fn padded([low, high]: [f64; 2], fraction: f64) -> [f64; 2] {
    let size = low.abs().max(high.abs());
    let margin =
        if high - low > 1e-9 * size.max(1.0) { (high - low) * fraction } else { (size * 0.01).max(0.001) };
    [low - margin, high + margin]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_inside_the_axis() {
        let labels = |values| {
            let ticks = Axis { values, pixels: [200.0, 0.0] }.ticks(40.0);
            ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>()
        };
        assert_eq!(labels([-0.23, 0.12]), ["−0.2", "−0.1", "0.0", "0.1"]);
        assert_eq!(labels([0.0, 3600.0]), ["0", "1000", "2000", "3000"]);
        assert!(labels([f64::NAN, 1.0]).is_empty());
    }
}
