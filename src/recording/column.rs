//! One signal's value in each row of a log.

/// A signal's values by row, with NaN for a missing one. Trailing repeats of the last value are not stored.
#[derive(Debug, Clone, Default)]
pub struct Column(Vec<f64>);

impl Column {
    pub fn get(&self, row: usize) -> f64 {
        self.0.get(row).or(self.0.last()).copied().unwrap_or(f64::NAN)
    }

    /// Sets the value of `row`, which must come after all the rows so far.
    pub fn push(&mut self, row: usize, value: f64) {
        let last = self.get(row);
        if value.to_bits() != last.to_bits() {
            self.0.resize(row, last);
            self.0.push(value);
        }
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut column = Self::default();
        values.into_iter().enumerate().for_each(|(row, value)| column.push(row, value));
        column
    }
}
