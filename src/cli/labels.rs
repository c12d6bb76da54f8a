//! `--label`, which `run` and `test` share.

use crate::settings::is_label_key;

#[derive(Debug, Clone, clap::Args)]
pub struct LabelOptions {
    /// Label the run for `tiptilt runs`, such as build=412; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
}

impl LabelOptions {
    /// The labels as a `--set` assignment, so that they reach a daemon in the same way as other settings.
    pub fn assignment(&self) -> Option<String> {
        let table: toml::Table =
            self.labels.iter().map(|(key, value)| (key.clone(), value.as_str().into())).collect();
        (!table.is_empty()).then(|| format!("labels={}", toml::Value::Table(table)))
    }
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    is_label_key(key)
        .then(|| (key.to_owned(), value.to_owned()))
        .ok_or("make its key of letters, digits, `_` and `-`")
}
