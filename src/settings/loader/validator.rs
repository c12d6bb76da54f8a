//! Checks a value against its type's JSON Schema: known keys, right types, numbers in range.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::key::{self, Part};
use super::strict_schema::{NO_POINT, NoPoint, StrictSchema};
use super::wording::{self, choices, has_type};
use crate::settings::Problem;

/// The schema of `T`, with every subschema inlined.
pub fn json_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Deserializes `value` as a `T`. Unlike serde alone, this refuses unknown keys and numbers out of range.
pub fn from_json<T: JsonSchema + DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    static BY_TYPE: Mutex<BTreeMap<Cow<str>, Arc<Validator>>> = Mutex::new(BTreeMap::new());
    let validator = (BY_TYPE.lock().unwrap_or_else(PoisonError::into_inner).entry(T::schema_id()))
        .or_insert_with(|| Validator::of::<T>().into())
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

/// The validator of one type. It compiles only as much of the schema as a value uses, since all of it would
/// take a fifth as long as a short run on the twin.
pub struct Validator {
    schema: StrictSchema,
    /// The whole schema, from which the error messages are made.
    whole: OnceLock<Value>,
    /// The schema as compiled for the last value. The next one usually has the same keys.
    last: Mutex<Option<Arc<jsonschema::Validator>>>,
    /// The key of a table whose sections need not be complete.
    partial_under: Option<&'static str>,
}

impl Validator {
    pub fn of<T: JsonSchema>() -> Self {
        Self {
            schema: StrictSchema::of::<T>(),
            whole: OnceLock::new(),
            last: Mutex::default(),
            partial_under: None,
        }
    }

    /// Requires no key in the sections under `key`.
    pub fn with_partial_sections(self, key: &'static str) -> Self {
        Self { partial_under: Some(key), ..self }
    }

    pub fn check(&self, value: &Value, extent: Extent) -> Result<(), Problem> {
        let last = self.last.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if last.is_some_and(|last| last.is_valid(value)) {
            return Ok(());
        }
        let mut schema = self.schema.narrowed_to(value);
        let sections = self.partial_under.and_then(|key| schema["properties"][key].get_mut("properties"));
        sections.into_iter().for_each(require_nothing);
        let compiled = Arc::new(compile(&schema)?);
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(compiled.clone());
        self.first_problem(&compiled.iter_errors(value).collect::<Vec<_>>(), extent).map_or(Ok(()), Err)
    }

    /// Whether the value at `path` can only be text.
    pub fn wants_text(&self, path: &[Part]) -> bool {
        let example = path.iter().rfold(Value::Null, |inner, part| match part {
            Part::Name(name) => json!({ *name: inner }),
            Part::Index(_) => json!([inner]),
        });
        let schema = self.schema.narrowed_to(&example);
        let at_path = path.iter().fold(choices(&schema), |schemas, part| {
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
        let faults = errors.iter().filter(|error| is_fault(error, extent));
        let first = faults.min_by_key(|error| matches!(error.kind(), Kind::Required { .. }))?;
        Some(self.explain(first, extent))
    }

    fn explain(&self, error: &ValidationError, extent: Extent) -> Problem {
        let key = error.instance_path().segments().fold(String::new(), |key, segment| match segment {
            LocationSegment::Property(name) => key::child(&key, &name),
            LocationSegment::Index(index) => key::item(&key, index),
        });
        let around_keyword = error.schema_path().as_str().rsplit_once('/').map_or("", |(path, _)| path);
        let schema =
            self.whole.get_or_init(|| self.schema.whole()).pointer(around_keyword).unwrap_or(&Value::Null);
        let value = error.instance();
        match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                wording::unknown_key(schema, &key, unexpected.first().map_or("", String::as_str))
            }
            Kind::Required { property } => wording::missing(schema, &key, property.as_str().unwrap_or("")),
            Kind::AnyOf { context } => {
                let problems = context.iter().filter_map(|errors| self.first_problem(errors, extent));
                wording::of_closest_choice(schema, &key, value, problems.collect())
            }
            _ => wording::mismatch(schema, &key, value),
        }
    }
}

/// Whether `error` counts against a value of this extent, which may be free to leave keys out.
fn is_fault(error: &ValidationError, extent: Extent) -> bool {
    match error.kind() {
        Kind::Required { .. } => extent == Extent::Whole,
        Kind::AnyOf { context } => {
            context.iter().all(|errors| errors.iter().any(|error| is_fault(error, extent)))
        }
        _ => true,
    }
}

fn require_nothing(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(require_nothing),
        Value::Object(keywords) => {
            keywords.remove("required");
            keywords.values_mut().for_each(require_nothing);
        }
        _ => {}
    }
}

fn compile(schema: &Value) -> Result<jsonschema::Validator, Problem> {
    let options = jsonschema::draft7::options().should_validate_formats(false);
    (options.with_keyword(NO_POINT, |_, _, _| Ok(Box::new(NoPoint))).build(schema))
        .map_err(|error| Problem::new("", format!("the schema is faulty: {error}"), "report this bug"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::settings::{Bench, Settings};

    /// The path of every key that a schema has, outside lists.
    fn paths_in(schema: &Value) -> Vec<Vec<String>> {
        let tables = choices(schema).into_iter().filter_map(|choice| choice["properties"].as_object());
        let from = |(name, inner): (&String, &Value)| {
            let below = paths_in(inner).into_iter().chain([Vec::new()]);
            Vec::from_iter(below.map(|path| [vec![name.clone()], path].concat()))
        };
        tables.flatten().flat_map(from).collect()
    }

    #[test]
    fn a_verdict_is_that_of_the_whole_schema_whatever_was_checked_before() {
        let validator = Validator::of::<Settings>();
        let schema = validator.schema.whole();
        let (whole, paths) = (compile(&schema).unwrap(), paths_in(&schema));
        let leaves = select(vec![json!(-1e30), json!(0.01), json!(3), json!("x"), json!([{"nope": 1}])]);
        proptest!(crate::testing::seeded(500), |(path: Index, leaf in leaves)| {
            let mut value = json!(Bench::reference());
            prop_assert_eq!(validator.check(&value, Extent::Whole), Ok(()));
            let place = path.get(&paths).iter().fold(&mut value, |table, name| {
                if !table.is_object() {
                    *table = json!({});
                }
                &mut table[name]
            });
            *place = leaf;
            prop_assert_eq!(validator.check(&value, Extent::Whole).is_ok(), whole.is_valid(&value));
        });
    }
}
