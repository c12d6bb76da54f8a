//! `--label`, which `run` and `test` share.

use crate::settings::is_label_key;

#[derive(Debug, Clone, clap::Args)]
pub struct LabelOptions {
    /// Note something about the run, such as build=412, for `tiptilt runs`; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
}

impl LabelOptions {
    /// The labels as `--set` would take them, so that they reach a daemon as other settings do.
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
