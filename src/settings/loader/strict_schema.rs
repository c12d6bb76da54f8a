//! A type's JSON Schema, in the form that the validator compiles.

use jsonschema::{Keyword, ValidationError};
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use super::wording::has_type;

/// The source of a type's schemas. Each has no references, and refuses unknown keys.
pub struct StrictSchema {
    /// The schema as generated, with a reference wherever another type occurs.
    generated: Value,
}

impl StrictSchema {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.transforms.clear());
        Self { generated: settings.into_generator().into_root_schema_for::<T>().to_value() }
    }

    pub fn whole(&self) -> Value {
        finish(self.expand(&self.generated, None))
    }

    /// The schema in which every key that `value` lacks is forbidden. It judges `value` as the whole schema
    /// does and accepts nothing more, but is far quicker to compile.
    pub fn narrowed_to(&self, value: &Value) -> Value {
        finish(self.expand(&self.generated, Some(&[value])))
    }

    /// A copy of `schema` with its references written out. If `values` are given, it allows only their keys.
    fn expand(&self, schema: &Value, values: Option<&[&Value]>) -> Value {
        let own = match schema {
            Value::Object(keywords) => keywords,
            Value::Array(schemas) => return schemas.iter().map(|one| self.expand(one, values)).collect(),
            plain => return plain.clone(),
        };
        let path = own.get("$ref").and_then(Value::as_str).and_then(|path| path.strip_prefix('#'));
        let mut expanded = match path.and_then(|path| self.generated.pointer(path)) {
            Some(definition) => self.expand(definition, values),
            None => Map::new().into(),
        };
        for (keyword, inner) in own {
            expanded[keyword] = match (keyword.as_str(), inner) {
                ("$ref" | "definitions" | "description" | "default", _) => continue,
                ("properties", Value::Object(properties)) => (properties.iter())
                    .map(|(name, property)| (name, self.expand_property(name, property, values)))
                    .collect(),
                ("items", _) => {
                    let items = values.map(|lists| lists.iter().filter_map(|list| list.as_array()).flatten());
                    self.expand(inner, items.map(Vec::from_iter).as_deref())
                }
                ("anyOf" | "oneOf", _) => self.expand(inner, values),
                _ => self.expand(inner, None),
            };
        }
        expanded
    }

    fn expand_property(&self, name: &str, schema: &Value, tables: Option<&[&Value]>) -> Value {
        let given = tables.map(|tables| Vec::from_iter(tables.iter().filter_map(|table| table.get(name))));
        match given.as_deref() {
            Some([]) => false.into(),
            given => self.expand(schema, given),
        }
    }
}

fn finish(expanded: Value) -> Value {
    let mut schema = Schema::try_from(expanded).unwrap_or(false.into());
    SchemaSettings::draft07().transforms.iter_mut().for_each(|transform| transform.transform(&mut schema));
    RecursiveTransform(tighten).transform(&mut schema);
    schema.to_value()
}

/// Makes a schema refuse unknown keys, and rewrites each enum in the one form that the error messages handle.
fn tighten(schema: &mut schemars::Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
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

pub const NO_POINT: &str = "noDecimalPoint";

/// A schema keyword that refuses `3.0` as an integer. JSON Schema accepts it, but serde does not.
pub struct NoPoint;

impl<'i> Keyword<'i> for NoPoint {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) { Ok(()) } else { Err(ValidationError::custom("has a decimal point")) }
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        !value.is_f64()
    }
}
