//! Checks a value against its type's JSON Schema: known keys, right types, numbers in range.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{Keyword, ValidationError};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::key::{self, Part};
use super::wording::{self, choices, has_type};
use crate::settings::Problem;

/// The schema of `T`, with every subschema inlined.
pub fn json_schema<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft07())
}

/// The schema of `T` that a [`Validator`] takes. It refuses unknown keys.
pub fn strict_schema<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft07().with_transform(RecursiveTransform(tighten)))
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Deserializes `value` as a `T`. Unlike serde alone, this refuses unknown keys and numbers out of range.
pub fn from_json<T: JsonSchema + DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    static BY_TYPE: Mutex<BTreeMap<Cow<str>, Arc<Validator>>> = Mutex::new(BTreeMap::new());
    let validator = (BY_TYPE.lock().unwrap_or_else(PoisonError::into_inner).entry(T::schema_id()))
        .or_insert_with(|| Validator::new(strict_schema::<T>()).into())
        .clone();
    validator.check(value, Extent::Whole)?;
    deserialize(value)
}

/// Deserializes `value`, and names the key of any error. A type may refuse what its schema allows, such as a
/// malformed address.
pub fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let key = error.path().to_string();
        match key::value_at(value, &key) {
            Some(given) => {
                Problem::new(key, format!("{}: {}", wording::show(given), error.inner()), "correct the value")
            }
            None => Problem::new("", error.to_string(), "correct the value"),
        }
    })
}

/// Whether a value must have all its required keys. A single layer may leave out keys that another supplies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Partial,
    Whole,
}

/// A compiled schema. It is slow to build and quick to use.
pub struct Validator {
    schema: Value,
    compiled: Result<jsonschema::Validator, Problem>,
}

impl Validator {
    pub fn new(schema: Value) -> Self {
        let options = jsonschema::draft7::options().should_validate_formats(false);
        let compiled = (options.with_keyword(NO_POINT, |_, _, _| Ok(Box::new(NoPoint))).build(&schema))
            .map_err(|error| Problem::new("", format!("the schema is faulty: {error}"), "report this bug"));
        Self { schema, compiled }
    }

    pub fn check(&self, value: &Value, extent: Extent) -> Result<(), Problem> {
        let compiled = self.compiled.as_ref().map_err(Problem::clone)?;
        if compiled.is_valid(value) {
            return Ok(());
        }
        self.first_problem(&compiled.iter_errors(value).collect::<Vec<_>>(), extent).map_or(Ok(()), Err)
    }

    /// Whether the value at `path` can only be text.
    pub fn wants_text(&self, path: &[Part]) -> bool {
        let at_path = path.iter().fold(choices(&self.schema), |schemas, part| {
            let inner = schemas.into_iter().map(|schema| match part {
                Part::Name(name) => &schema["properties"][*name],
                Part::Index(_) => &schema["items"],
            });
            inner.flat_map(choices).collect()
        });
        at_path.iter().all(|schema| has_type(schema, "string") && schema.get("enum").is_none())
    }

    /// The problem to report. Missing keys come last, since such a key is often present under a misspelt
    /// name.
    fn first_problem(&self, errors: &[ValidationError], extent: Extent) -> Option<Problem> {
        let (missing, wrong): (Vec<_>, Vec<_>) =
            errors.iter().partition(|error| matches!(error.kind(), Kind::Required { .. }));
        let missing = missing.into_iter().filter(|_| extent == Extent::Whole);
        wrong.into_iter().chain(missing).find_map(|error| self.explain(error, extent))
    }

    fn explain(&self, error: &ValidationError, extent: Extent) -> Option<Problem> {
        let key = error.instance_path().segments().fold(String::new(), |key, segment| match segment {
            LocationSegment::Property(name) => key::child(&key, &name),
            LocationSegment::Index(index) => key::item(&key, index),
        });
        let around_keyword = error.schema_path().as_str().rsplit_once('/').map_or("", |(path, _)| path);
        let (schema, value) = (self.schema.pointer(around_keyword).unwrap_or(&Value::Null), error.instance());
        Some(match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                wording::unknown_key(schema, &key, unexpected.first().map_or("", String::as_str))
            }
            Kind::Required { property } => wording::missing(schema, &key, property.as_str().unwrap_or("")),
            Kind::AnyOf { context } => {
                let problems = context.iter().map(|errors| self.first_problem(errors, extent));
                wording::of_closest_choice(schema, &key, value, problems.collect::<Option<_>>()?)
            }
            _ => wording::mismatch(schema, &key, value),
        })
    }
}

/// Makes a schema refuse unknown keys, and rewrites each enum in the one form that the error messages handle.
fn tighten(schema: &mut schemars::Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    // Compiling would copy these, and nothing reads them.
    schema.retain(|keyword, _| !matches!(keyword.as_str(), "description" | "default"));
    if let Some(word) = schema.remove("const") {
        schema.insert("enum".into(), json!([word]));
    }
    if let Some(Value::Array(mut variants)) = schema.remove("oneOf").or_else(|| schema.remove("anyOf")) {
        let words = |variant: &Value| {
            variant.get("const").map(|word| vec![word.clone()]).or(variant["enum"].as_array().cloned())
        };
        if let Some(words) = variants.iter().map(words).collect::<Option<Vec<_>>>() {
            schema.insert("enum".into(), words.concat().into());
        } else {
            // A flattened enum has its variants beside the keys that they share.
            for (name, shared) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
                variants.iter_mut().for_each(|variant| variant["properties"][name] = shared.clone());
            }
            schema.insert("anyOf".into(), variants.into());
        }
    } else if !schema.contains_key("allOf") {
        let typed = json!({"type": schema.get("type")});
        if has_type(&typed, "object") {
            schema.entry("properties").or_insert(json!({}));
            schema.entry("additionalProperties").or_insert(false.into());
        } else if has_type(&typed, "integer") {
            schema.insert(NO_POINT.into(), true.into());
        }
    }
}

const NO_POINT: &str = "noDecimalPoint";

/// A schema keyword that refuses `3.0` as an integer. JSON Schema accepts it, but serde does not.
struct NoPoint;

impl<'i> Keyword<'i> for NoPoint {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) { Ok(()) } else { Err(ValidationError::custom("has a decimal point")) }
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        !value.is_f64()
    }
}
