//! What a type's JSON Schema allows, in a form that is quick to walk.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::key::Part;

#[derive(Debug, Clone)]
pub enum Shape {
    Any,
    Null,
    Flag,
    Number(Range),
    Text {
        max_length: usize,
    },
    Words(Vec<Value>),
    List {
        leading: Vec<Shape>,
        rest: Box<Shape>,
        min_length: usize,
        max_length: usize,
    },
    Table(Fields),
    /// Never nested.
    Either(Vec<Shape>),
}

#[derive(Debug, Clone, Copy)]
pub struct Range {
    pub whole: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub above: Option<f64>,
}

#[derive(Debug, Clone, Default)]
pub struct Fields {
    pub known: Vec<(String, Shape)>,
    pub required: BTreeSet<String>,
    /// For a map, whose keys are the user's own.
    pub others: Option<Box<Shape>>,
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Shape> {
        self.known.iter().find(|(known, _)| known == name).map(|(_, shape)| shape).or(self.others.as_deref())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|(name, _)| name.as_str())
    }
}

/// The schema of `T`, with every subschema in place.
pub fn json_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

impl Shape {
    pub fn of<T: JsonSchema>() -> Self {
        Self::from_schema(&json_schema::<T>())
    }

    fn from_schema(schema: &Value) -> Self {
        let listed = |keyword| schema[keyword].as_array().into_iter().flatten().map(Self::from_schema);
        let own = match (schema.get("const"), &schema["enum"], &schema["type"]) {
            (Some(word), ..) => Self::Words(vec![word.clone()]),
            (_, Value::Array(words), _) => Self::Words(words.clone()),
            (.., Value::Array(names)) => Self::either(names.iter().map(|name| Self::typed(name, schema))),
            (.., name) => Self::typed(name, schema),
        };
        // A flattened enum puts its variants beside the properties that they share.
        let choices = ["oneOf", "anyOf"].into_iter().filter(|keyword| schema.get(keyword).is_some());
        choices.map(|keyword| Self::either(listed(keyword))).chain(listed("allOf")).fold(own, Self::and)
    }

    fn typed(name: &Value, schema: &Value) -> Self {
        let count = |keyword, default| schema[keyword].as_u64().map_or(default, |count| count as usize);
        match name.as_str() {
            Some("null") => Self::Null,
            Some("boolean") => Self::Flag,
            Some(name @ ("number" | "integer")) => Self::Number(Range {
                whole: name == "integer",
                min: schema["minimum"].as_f64(),
                max: schema["maximum"].as_f64(),
                above: schema["exclusiveMinimum"].as_f64(),
            }),
            Some("string") => Self::Text { max_length: count("maxLength", usize::MAX) },
            Some("array") => Self::List {
                leading: schema["items"].as_array().into_iter().flatten().map(Self::from_schema).collect(),
                rest: Box::new(Self::from_schema(&schema["items"])),
                min_length: count("minItems", 0),
                max_length: count("maxItems", usize::MAX),
            },
            Some("object") => Self::Table(Fields {
                known: (schema["properties"].as_object().into_iter().flatten())
                    .map(|(name, schema)| (name.clone(), Self::from_schema(schema)))
                    .collect(),
                required: (schema["required"].as_array().into_iter().flatten())
                    .filter_map(|name| Some(name.as_str()?.to_owned()))
                    .collect(),
                others: (schema.get("additionalProperties").filter(|others| **others != false))
                    .or_else(|| schema["patternProperties"].as_object()?.values().next())
                    .map(|others| Box::new(Self::from_schema(others))),
            }),
            _ => Self::Any,
        }
    }

    fn either(shapes: impl Iterator<Item = Self>) -> Self {
        let (mut words, mut choices) = (Vec::new(), Vec::new());
        for shape in shapes {
            for choice in shape.choices() {
                match choice {
                    Self::Words(more) => words.extend_from_slice(more),
                    other => choices.push(other.clone()),
                }
            }
        }
        if !words.is_empty() {
            choices.push(Self::Words(words));
        }
        Self::Either(choices)
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, shape) | (shape, Self::Any) => shape,
            (Self::Either(choices), shape) | (shape, Self::Either(choices)) => {
                Self::either(choices.into_iter().map(|choice| choice.and(shape.clone())))
            }
            (Self::Table(mut fields), Self::Table(more)) => {
                fields.known.extend(more.known);
                fields.required.extend(more.required);
                fields.others = fields.others.or(more.others);
                Self::Table(fields)
            }
            (_, shape) => shape,
        }
    }

    /// This table, with no key required in `section` or the tables inside it.
    pub fn with_partial(mut self, section: &str) -> Self {
        if let Self::Table(fields) = &mut self {
            fields.known.iter_mut().filter(|(name, _)| name == section).for_each(|(_, shape)| shape.relax());
        }
        self
    }

    fn relax(&mut self) {
        if let Self::Table(fields) = self {
            fields.required.clear();
            fields.known.iter_mut().for_each(|(_, shape)| shape.relax());
        }
    }

    pub fn choices(&self) -> &[Self] {
        match self {
            Self::Either(choices) => choices,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether the value at `path` can only be text.
    pub fn wants_text(&self, path: &[Part]) -> bool {
        self.choices().iter().filter(|shape| !matches!(shape, Self::Null)).all(|shape| match (shape, path) {
            (Self::Text { .. }, []) => true,
            (Self::Table(fields), [Part::Name(name), path @ ..]) => {
                fields.get(name).is_none_or(|shape| shape.wants_text(path))
            }
            (Self::List { leading, rest, .. }, [Part::Index(index), path @ ..]) => {
                leading.get(*index).unwrap_or(rest).wants_text(path)
            }
            _ => false,
        })
    }
}
