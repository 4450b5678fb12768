//! What a tool takes: one description gives its JSON schema and checks its calls.

use serde_json::{Map, Value, json};

use crate::{
    Client, Error, Result,
    api::{Mode, ToolSet},
    text::clip,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Read,
    /// Touches only Belay's own history.
    Session,
    Write,
    /// A write that works on history, which an assistant's own file and shell tools cannot do.
    Rewind,
}

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    pub class: Class,
    pub about: &'static str,
    pub parameters: &'static [Parameter],
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
    pub required: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Text,
    /// A whole number from 1 up.
    Count,
    Flag,
    OneOf(&'static [&'static str]),
    Texts,
    Objects(&'static [Parameter]),
}

impl Tool {
    pub fn needs_approval(&self) -> bool {
        matches!(self.class, Class::Write | Class::Rewind)
    }

    pub fn is_offered_to(&self, client: &Client) -> bool {
        match self.class {
            Class::Read | Class::Session => true,
            Class::Rewind => client.mode != Mode::ReadOnly,
            Class::Write => client.mode != Mode::ReadOnly && client.tools == ToolSet::All,
        }
    }

    /// Flat, and in the subset of JSON Schema that every client takes: no references, unions or formats.
    pub fn input_schema(&self) -> Value {
        object_schema(self.parameters)
    }

    /// As in `repo, path, at?`.
    pub fn signature(&self) -> String {
        let names = self.parameters.iter().map(|it| format!("{}{}", it.name, if it.required { "" } else { "?" }));
        names.collect::<Vec<_>>().join(", ")
    }

    /// Drops nulls, which some clients send for what they leave out, and names the first argument that is wrong.
    pub(super) fn check(&self, arguments: &mut Map<String, Value>) -> Result<()> {
        check_object(self.parameters, arguments, "")
            .map_err(|problem| Error::new(problem).next(format!("{} takes: {}.", self.name, self.signature())))
    }
}

fn object_schema(parameters: &[Parameter]) -> Value {
    let properties: Map<_, _> = parameters.iter().map(|it| (it.name.to_owned(), it.schema())).collect();
    let required: Vec<_> = parameters.iter().filter(|it| it.required).map(|it| it.name).collect();
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn check_object(parameters: &[Parameter], object: &mut Map<String, Value>, within: &str) -> Result<(), String> {
    object.retain(|_, value| !value.is_null());
    if let Some(name) = object.keys().find(|name| parameters.iter().all(|it| it.name != *name)) {
        return Err(format!("there is no argument `{within}{}`", clip(name, 100)));
    }
    parameters.iter().try_for_each(|it| match object.get_mut(it.name) {
        Some(value) => it.check(value, &format!("{within}{}", it.name)),
        None if it.required => Err(format!("the argument `{within}{}` is missing", it.name)),
        None => Ok(()),
    })
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Shape::Text => json!({ "type": "string" }),
            Shape::Count => json!({ "type": "integer" }),
            Shape::Flag => json!({ "type": "boolean" }),
            Shape::OneOf(values) => json!({ "type": "string", "enum": values }),
            Shape::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Shape::Objects(fields) => json!({ "type": "array", "items": object_schema(fields) }),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }

    fn check(&self, value: &mut Value, name: &str) -> Result<(), String> {
        if let (Shape::Objects(fields), Value::Array(items)) = (self.shape, &mut *value) {
            for (at, object) in items.iter_mut().enumerate().filter_map(|(at, it)| Some((at, it.as_object_mut()?))) {
                check_object(fields, object, &format!("{name}[{at}]."))?;
            }
        }
        let list_of = |fits: fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().all(fits));
        let (fits, wanted) = match self.shape {
            Shape::Text => (value.is_string(), "a string".into()),
            Shape::Count => (value.as_u64().is_some_and(|count| count > 0), "a whole number from 1 up".into()),
            Shape::Flag => (value.is_boolean(), "true or false".into()),
            Shape::OneOf(values) => {
                (value.as_str().is_some_and(|value| values.contains(&value)), format!("one of {}", values.join(", ")))
            }
            Shape::Texts => (list_of(Value::is_string), "a list of strings".into()),
            Shape::Objects(_) => (list_of(Value::is_object), "a list of objects".into()),
        };
        if fits { Ok(()) } else { Err(format!("`{name}` must be {wanted}, not {}", clip(&value.to_string(), 60))) }
    }
}
