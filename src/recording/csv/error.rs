//! Why a CSV log cannot be read. Each message follows the file's name, and ends with the remedy.

#[derive(Debug, thiserror::Error)]
pub enum CsvError {
    #[error("line {line} is not a whole row with a time; correct it, or make it a comment with #")]
    NoPoint { line: u64 },
    #[error("is empty; give a run or a CSV log")]
    Empty,
    #[error("is neither a recording nor text; save a spreadsheet as CSV in UTF-8, and unpack an archive")]
    NotText,
    #[error(
        "has no header that tiptilt knows, and starts with {start:?}; it needs `t_s` and a signal such as `x_m`, or `Time, PosX, PosY, PosZ, Tension`, or a --mapping file that names its columns"
    )]
    NoHeader { start: String },
    #[error("has a header but no rows; export it again")]
    NoRows,
    #[error(
        "line {line}: there is no column {missing}, which {mapping} names; correct it to one of {headings:?}"
    )]
    MissingColumns { line: u64, missing: String, mapping: String, headings: Vec<String> },
    #[error("line {line}: there is no column {column}, since it has {cells}; count the columns from 1")]
    TooFewColumns { line: u64, column: usize, cells: usize },
    #[error(
        "line {line}: two columns or more are headed {heading}: {places}; choose one in a --mapping file, by its number or by a list of its headings"
    )]
    RepeatedHeading { line: u64, heading: String, places: String },
    #[error(
        "line {line} has {headings} headings over rows of {cells} cells; give the columns' numbers in a --mapping file"
    )]
    Misaligned { line: u64, cells: usize, headings: usize },
    #[error(
        "line {line}: column {heading} is in {unit}, but would be read in another unit; give that `unit` in a --mapping file"
    )]
    OtherUnit { line: u64, heading: String, unit: String },
    #[error(
        "line {line}: no frame rate stands above this header; in place of `unit`, give the seconds a frame as `scale`"
    )]
    NoFrameRate { line: u64 },
    #[error(
        "{cell:?} may have a decimal mark or a mark between thousands, and no other cell tells; set `decimal` in a --mapping file"
    )]
    AmbiguousDecimal { cell: String },
    #[error(
        "line {line} has {cells} cells under {headings} headings; if it has decimal commas between commas, save it with semicolons"
    )]
    LongRow { line: u64, cells: usize, headings: usize },
    #[error("line {line} opens a quote that swallows the rows below it; close or remove it")]
    OpenQuote { line: u64 },
    #[error(
        "line {line}: time goes back from {from_s} s to {to_s} s; sort the rows by time, with one run to a file"
    )]
    TimeGoesBack { line: u64, from_s: f64, to_s: f64 },
    #[error("line {line}: {rows} rows have had the same time; name the column of times in a --mapping file")]
    TimeStandsStill { line: u64, rows: usize },
    #[error("all its {rows} rows have the same time; name the column of times in a --mapping file")]
    OneTime { rows: usize },
    #[error("line {line}, column {heading}: {cell:?} {why}")]
    Cell { line: u64, heading: String, cell: String, why: CellError },
}

#[derive(Debug, thiserror::Error)]
pub enum CellError {
    #[error("is too large; give its unit in a --mapping file")]
    TooLarge,
    #[error("has another decimal mark than the rest; use one throughout")]
    OtherDecimal,
    #[error("is not a number; correct or empty it, and give units in a --mapping file")]
    NotANumber,
    #[error("is not a number, a date, a time of day or a duration; correct or empty it")]
    NotATime,
}
