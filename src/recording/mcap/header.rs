//! A recording's header, which is stored at the start of each part.

use std::collections::BTreeMap;
use std::error::Error;
use std::str::FromStr;

use crc::{CRC_32_ISO_HDLC, Crc};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::settings::{Problem, Settings};
use crate::signals::{Equipment, PlantKind, Request, SafetyGains, SignalTable};

/// The recording format's version. It is raised only when an older program would misread a recording.
const FORMAT: u32 = 2;
/// The build script's fingerprint of the source code that computes the commands.
const LAWS: &str = env!("TIPTILT_LAWS");

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error(
        "is in recording format {format}, from tiptilt {version}, and this program reads up to format {FORMAT}; install a newer tiptilt"
    )]
    NewerFormat { format: u32, version: String },
    #[error("its header's `{key}` cannot be read ({cause}); open it with the tiptilt that recorded it")]
    Field { key: &'static str, cause: Box<dyn Error + Send + Sync> },
    #[error("the settings in its header are invalid: {0}")]
    Settings(Problem),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub format: u32,
    /// The version of the program that made the run.
    pub version: String,
    /// The fingerprint of that program's control laws. Version 0.1 stored none.
    pub laws: Option<String>,
    pub plant: PlantKind,
    pub scenario: String,
    pub seed: u64,
    pub equipment: Equipment,
    /// The safety gains that the cycle was built with. Version 0.1 did not store them; see
    /// [`Self::safety_gains`].
    pub safety: Option<SafetyGains>,
    pub settings: Settings,
    pub signals: SignalTable,
    /// A hash of the merged settings, without the labels.
    pub settings_hash: String,
    /// The wall-clock time of the first cycle.
    pub started_at: Timestamp,
}

impl Header {
    /// Creates the header of a run that starts now.
    pub fn new(
        plant: PlantKind,
        scenario: &str,
        seed: u64,
        equipment: Equipment,
        settings: Settings,
        signals: SignalTable,
    ) -> Self {
        const HASH: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
        // Labels do not affect a run, so they are left out of the hash.
        let mut unlabelled = settings.clone();
        unlabelled.scenario.labels.clear();
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            laws: Some(LAWS.to_owned()),
            plant,
            scenario: scenario.to_owned(),
            seed,
            equipment,
            safety: None,
            settings_hash: format!(
                "{:08x}",
                HASH.checksum(&serde_json::to_vec(&unlabelled).unwrap_or_default())
            ),
            settings,
            signals,
            started_at: Timestamp::now(),
        }
    }

    /// The safety gains that the recorded cycle was built with. Version 0.1 sent them with the first gains
    /// among `requests`; a cycle that received none never armed.
    pub fn safety_gains<'a>(&self, requests: impl IntoIterator<Item = &'a Request>) -> SafetyGains {
        let of_gains =
            |request: &Request| if let Request::Gains(gains) = request { Some(gains.safety) } else { None };
        self.safety.or_else(|| requests.into_iter().find_map(of_gains)).unwrap_or_default()
    }

    /// Whether the run is known to have been made by the control laws of this build.
    pub fn has_our_laws(&self) -> bool {
        self.laws.as_deref() == Some(LAWS)
    }

    pub(super) fn to_metadata(&self, part: u32) -> serde_json::Result<BTreeMap<String, String>> {
        let fields = [
            ("format", self.format.to_string()),
            ("version", self.version.clone()),
            ("plant", self.plant.to_string()),
            ("scenario", self.scenario.clone()),
            ("seed", self.seed.to_string()),
            ("equipment", serde_json::to_string(&self.equipment)?),
            ("safety", serde_json::to_string(&self.safety)?),
            ("settings", serde_json::to_string(&self.settings)?),
            ("signals", serde_json::to_string(&self.signals)?),
            ("settings_hash", self.settings_hash.clone()),
            ("started_at", self.started_at.to_string()),
            ("part", part.to_string()),
        ];
        let laws = self.laws.clone().map(|laws| ("laws", laws));
        Ok(fields.into_iter().chain(laws).map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// Parses the header, and the number of the part that it starts.
    pub(super) fn from_metadata(metadata: &BTreeMap<String, String>) -> Result<(Self, u32), HeaderError> {
        let fields = Fields(metadata);
        let (format, version) = (fields.parse("format")?, fields.parse("version")?);
        if format > FORMAT {
            return Err(HeaderError::NewerFormat { format, version });
        }
        let header = Self {
            format,
            version,
            laws: metadata.get("laws").cloned(),
            plant: fields.with("plant", |text| serde_json::from_value(text.into()))?,
            scenario: fields.parse("scenario")?,
            seed: fields.parse("seed")?,
            equipment: fields.json("equipment")?,
            safety: if metadata.contains_key("safety") { fields.json("safety")? } else { None },
            settings: fields.json("settings")?,
            signals: if metadata.contains_key("signals") {
                fields.json("signals")?
            } else {
                SignalTable::default()
            },
            settings_hash: fields.parse("settings_hash")?,
            started_at: fields.parse("started_at")?,
        };
        header.settings.check_stored().map_err(HeaderError::Settings)?;
        Ok((header, fields.parse("part")?))
    }

    /// A twin's run on the reference bench.
    #[cfg(test)]
    pub fn of_scenario(text: &str) -> Self {
        let settings =
            Settings { scenario: toml::from_str(text).unwrap(), bench: crate::settings::Bench::reference() };
        Self::new(PlantKind::Twin, "made-up", 7, Equipment::FULL, settings, SignalTable::default())
    }
}

struct Fields<'a>(&'a BTreeMap<String, String>);

impl Fields<'_> {
    fn with<T, E: Error + Send + Sync + 'static>(
        &self,
        key: &'static str,
        read: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, HeaderError> {
        read(self.0.get(key).map_or("", String::as_str))
            .map_err(|cause| HeaderError::Field { key, cause: cause.into() })
    }

    fn parse<T: FromStr<Err: Error + Send + Sync + 'static>>(
        &self,
        key: &'static str,
    ) -> Result<T, HeaderError> {
        self.with(key, str::parse)
    }

    fn json<T: DeserializeOwned>(&self, key: &'static str) -> Result<T, HeaderError> {
        self.with(key, |text| serde_json::from_str(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_before_anything_else_is_read() {
        let metadata = [("format", "3"), ("version", "3.0.0")].map(|(key, value)| (key.into(), value.into()));
        let message = Header::from_metadata(&metadata.into()).unwrap_err().to_string();
        assert!(message.contains("format 3, from tiptilt 3.0.0") && message.contains("newer"), "{message}");
    }

    #[test]
    fn the_hash_follows_the_settings() {
        let hash = |text| Header::of_scenario(text).settings_hash;
        assert_eq!(hash("duration_s = 1.0"), hash("duration_s = 1.0"));
        assert_ne!(hash("duration_s = 1.0"), hash("duration_s = 2.0"));
    }
}
