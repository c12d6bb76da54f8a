//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, ParseError, VariantNames};

use super::Failure;
use crate::settings;
use crate::settings::{Loaded, SettingsError, Sources};
use crate::signals::PlantKind;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SettingsOptions {
    /// Bench file, layered over the built-in bench
    #[arg(long, value_name = "FILE")]
    pub bench: Option<PathBuf>,
    /// Override one setting, such as table.lag_s=0.3 or 'step[0].target_m=[0.1, 0]'; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<String>,
}

impl SettingsOptions {
    /// The sources to load settings from. `scenario` is a file or a built-in name.
    pub fn sources(&self, scenario: Option<&Path>) -> Sources {
        Sources {
            bench: self.bench.clone(),
            scenario: scenario.map(Path::to_owned),
            variables: settings::variables(),
            overrides: self.overrides.clone(),
        }
    }

    pub fn load(&self, scenario: Option<&Path>, plant: PlantKind) -> Result<Loaded, Failure> {
        Ok(settings::load(&self.sources(scenario), plant)?)
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct ControllerOption {
    /// The command line of your own control law, for external mode, such as 'python3 law.py'
    #[arg(long, value_name = "COMMAND", value_parser = command_assignment)]
    controller: Option<String>,
}

impl ControllerOption {
    /// The `--set` assignment that is equivalent to this flag.
    pub fn assignment(&self) -> Option<String> {
        self.controller.clone()
    }
}

fn command_assignment(line: &str) -> Result<String, &'static str> {
    let words = shlex::split(line).filter(|words| !words.is_empty());
    let words = words.ok_or("give a program and its arguments, with every quote closed")?;
    Ok(format!("controller.command={}", toml::Value::from(words)))
}

/// Parses an enum by its variants' names, which `--help` lists with their doc comments.
pub fn variant<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + EnumMessage + FromStr<Err = ParseError> + Clone + Send + Sync + 'static,
{
    let help = |name: &str| Some(name.parse::<T>().ok()?.get_documentation()?.trim_end_matches('.'));
    let values = T::VARIANTS
        .iter()
        .map(|name| help(name).into_iter().fold(PossibleValue::new(*name), PossibleValue::help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<T>())
}

impl From<SettingsError> for Failure {
    fn from(error: SettingsError) -> Self {
        Self::bad_input(error)
    }
}
