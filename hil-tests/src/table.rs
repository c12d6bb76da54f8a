//! A CSV file, by column name.

pub struct Table {
    header: csv::StringRecord,
    rows: Vec<csv::StringRecord>,
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().clone();
        Self { header, rows: reader.records().map(Result::unwrap).collect() }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    #[track_caller]
    pub fn texts(&self, name: &str) -> Vec<&str> {
        let index = self.header.iter().position(|known| known == name);
        let index = index.unwrap_or_else(|| panic!("no column {name} in {:?}", self.header));
        self.rows.iter().map(|row| &row[index]).collect()
    }

    /// An empty cell is NaN.
    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<f64> {
        let number = |cell: &str| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() };
        self.texts(name).into_iter().map(number).collect()
    }

    #[track_caller]
    pub fn last(&self, name: &str) -> f64 {
        *self.column(name).last().expect("the table has rows")
    }
}
