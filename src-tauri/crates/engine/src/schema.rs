//! What a tool is made of. Its arguments' struct, declared with [`tool!`], gives its JSON schema and checks its calls.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Error, Result, text::clip};

pub type Arguments = Map<String, Value>;

/// Some clients show a model only `structured` and others only `text`, so the two hold the same facts.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolAnswer {
    pub text: String,
    pub structured: Option<Value>,
    pub is_error: bool,
}

impl From<Error> for ToolAnswer {
    fn from(error: Error) -> Self {
        Self { text: format!("Error: {error}"), structured: None, is_error: true }
    }
}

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
    /// Whether it starts programs, which can reach beyond the project.
    pub runs_programs: bool,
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

/// The struct of a tool's own arguments.
pub trait ToolArguments: DeserializeOwned {
    const TOOL: Tool;
}

/// A type that an argument can have.
pub trait Argument {
    const SHAPE: Shape;
    const IS_REQUIRED: bool = true;
}

impl Argument for String {
    const SHAPE: Shape = Shape::Text;
}

impl Argument for usize {
    const SHAPE: Shape = Shape::Count;
}

impl Argument for bool {
    const SHAPE: Shape = Shape::Flag;
}

impl Argument for Vec<String> {
    const SHAPE: Shape = Shape::Texts;
}

impl<T: Argument> Argument for Option<T> {
    const SHAPE: Shape = T::SHAPE;
    const IS_REQUIRED: bool = false;
}

// Every tool of a class takes these, so they are read once, before the tool's own.
pub const REPO: Parameter = Parameter::of::<String>("repo", "Name or path");
pub const MAX_TOKENS: Parameter = Parameter::of::<Option<usize>>("max_tokens", "Default 4000");
pub const CONFIRM_TOKEN: Parameter = Parameter::of::<Option<String>>("confirm_token", "From the first call");

/// Declares a tool by the struct of its arguments. The doc comments are what a model reads, and a field's type gives
/// its shape. After the name and the class may come `on_no_repo`, or for a write `runs_programs`.
macro_rules! tool {
    (
        $(#[doc = $about:literal])+
        #[tool($name:literal, $class:ident $(, $trait:ident)?)]
        pub struct $arguments:ident {
            $($(#[doc = $hint:literal])* $field:ident $(as $sent_as:literal)?: $type:ty,)*
        }
    ) => {
        #[derive(serde::Deserialize)]
        pub struct $arguments {
            $($(#[serde(rename = $sent_as)])? pub $field: $type,)*
        }

        impl $crate::schema::ToolArguments for $arguments {
            const TOOL: $crate::schema::Tool = {
                use $crate::schema::*;
                Tool {
                    name: $name,
                    class: Class::$class,
                    about: concat!($($about),+).trim_ascii(),
                    parameters: &tool!(@all $class $($trait)? [$(
                        Parameter::of::<$type>([$($sent_as,)? stringify!($field)][0], concat!($($hint),*))
                    ),*]),
                    runs_programs: tool!(@runs_programs $($trait)?),
                }
            };
        }
    };
    (@all Read on_no_repo [$($own:expr),*]) => { [$($own,)* MAX_TOKENS] };
    (@all Read [$($own:expr),*]) => { [REPO, $($own,)* MAX_TOKENS] };
    (@all Session on_no_repo [$($own:expr),*]) => { [$($own),*] };
    (@all Session [$($own:expr),*]) => { [REPO, $($own),*] };
    // A write's second call needs only `repo` and the token, so its schema requires none of its own arguments.
    (@all $write:ident $(runs_programs)? [$($own:expr),*]) => {
        [REPO, $(Parameter { required: false, ..$own },)* CONFIRM_TOKEN]
    };
    (@runs_programs runs_programs) => { true };
    (@runs_programs $($other:ident)?) => { false };
}
pub(crate) use tool;

/// Declares a struct, a list of which is an argument of some tool.
macro_rules! list_item {
    (pub struct $item:ident { $($(#[doc = $hint:literal])* $field:ident: $type:ty,)* }) => {
        #[derive(serde::Deserialize)]
        pub struct $item {
            $($field: $type,)*
        }

        impl $crate::schema::Argument for Vec<$item> {
            const SHAPE: $crate::schema::Shape = $crate::schema::Shape::Objects(&[
                $($crate::schema::Parameter::of::<$type>(stringify!($field), concat!($($hint),*))),*
            ]);
        }
    };
}
pub(crate) use list_item;

impl Tool {
    pub fn needs_approval(&self) -> bool {
        matches!(self.class, Class::Write | Class::Rewind)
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
    pub(crate) fn check(&self, arguments: &mut Map<String, Value>) -> Result<()> {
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
    pub const fn of<T: Argument>(name: &'static str, about: &'static str) -> Self {
        Self { name, shape: T::SHAPE, about: about.trim_ascii(), required: T::IS_REQUIRED }
    }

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
