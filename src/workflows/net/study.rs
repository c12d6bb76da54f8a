//! Runs a throw from its input files to its results folder.

use std::path::{Path, PathBuf};

use super::flight::{Diverged, fly};
use super::page;
use super::pictures::{Moment, pictures};
use super::plan::{Plan, SAMPLES_PER_S};
use super::results::{NetResults, histories, to_csv};
use super::settings::DEFAULTS;
use super::tracks::{TrackWriter, Tracks};
use crate::recording::{REPORT_FILE, RecordingError};
use crate::session::Folder;
use crate::session::report::{write_file, write_json};
use crate::settings::{Document, SettingsError, load_standalone};
use crate::signals::PlantKind;

const JSON_FILE: &str = "net.json";
const CSV_FILE: &str = "net.csv";
const KNOTS_FILE: &str = "knots.csv";
/// The number of evenly spaced moments that the report pictures.
const MOMENTS: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    File(#[from] RecordingError),
    #[error(transparent)]
    Diverged(#[from] Diverged),
}

/// A throw whose inputs have been read and checked.
pub struct Study {
    name: String,
    plan: Plan,
    tracks: Option<Tracks>,
}

impl Study {
    /// Reads and validates the inputs. Each of `assignments` is `key.path=VALUE`.
    pub fn read(
        file: Option<&Path>,
        assignments: &[String],
        tracks: Option<&Path>,
    ) -> Result<Self, StudyError> {
        let mut plan =
            load_standalone(Document::parse("built-in net", DEFAULTS)?, file, assignments, Plan::new)?;
        let tracks = tracks.map(|path| read_tracks(path, &mut plan)).transpose()?;
        let name = file.and_then(Path::file_stem).map_or("throw".into(), |stem| stem.to_string_lossy());
        Ok(Self { name: name.into_owned(), plan, tracks })
    }

    /// The warnings that are known before the throw. The results' warnings begin with these.
    pub fn warnings(&self) -> &[String] {
        &self.plan.warnings
    }

    /// Creates the folder, unless that would overwrite any results.
    pub fn claim(&self, folder: &Folder) -> Result<PathBuf, RecordingError> {
        let files = [JSON_FILE, CSV_FILE, KNOTS_FILE, REPORT_FILE];
        folder.claim_for(&format!("net-{}", self.name), PlantKind::Twin, &files)
    }

    /// Simulates the throw and writes its results. `progress` receives the fraction done, from 0 to 1.
    pub fn run(
        &self,
        dir: &Path,
        saves_knots: bool,
        progress: impl Fn(f64),
    ) -> Result<NetResults, StudyError> {
        let (plan, knots_path) = (&self.plan, dir.join(KNOTS_FILE));
        let unwritable = |error| RecordingError::write(&knots_path, error);
        let writer = saves_knots.then(|| TrackWriter::create(&knots_path, plan.settings.net.knots()));
        let mut writer = writer.transpose().map_err(unwritable)?;
        let (mut rmse_m, mut moments) = (Vec::new(), Vec::new());
        let flight = fly(plan, |t_s, positions_m| {
            let index = rmse_m.len();
            if (1..=MOMENTS).any(|moment| index == moment * plan.samples / MOMENTS) {
                moments.push(Moment { t_s, positions_m: positions_m.to_vec() });
            }
            rmse_m.push(self.tracks.as_ref().and_then(|tracks| tracks.rmse_m(t_s, positions_m)));
            writer.iter_mut().for_each(|writer| writer.push(t_s, positions_m));
            progress(index as f64 / plan.samples as f64);
        })?;
        writer.map_or(Ok(()), TrackWriter::finish).map_err(unwritable)?;

        let results = NetResults::new(plan, &flight, self.tracks.as_ref(), &rmse_m);
        let histories = histories(&flight.samples, &rmse_m);
        let report =
            page::report(&self.name, &results, &flight.samples, &histories, pictures(plan, &moments));
        write_file(&dir.join(CSV_FILE), &to_csv(&flight.samples, &histories))?;
        write_file(&dir.join(REPORT_FILE), &report)?;
        write_json(&dir.join(JSON_FILE), &results)?;
        Ok(results)
    }
}

fn read_tracks(path: &Path, plan: &mut Plan) -> Result<Tracks, RecordingError> {
    let tracks = Tracks::read(path, plan.settings.net.knots())?;
    if (0..=plan.samples).all(|index| tracks.at(index as f64 / SAMPLES_PER_S).next().is_none()) {
        let what =
            format!("has no knot in view from 0 to {} s; count `t_s` from the launch", plan.duration_s());
        return Err(RecordingError::content(path, what));
    }
    plan.warnings.extend(tracks.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
    Ok(tracks)
}
