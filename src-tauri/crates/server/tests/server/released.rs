//! Calls that fitted a released tool still fit. To release what was added since: `UPDATE_GENERATED=1`.

use std::{fs, path::Path};

use serde_json::{Map, Value, json};

/// Each tool's schema, without its words.
fn present() -> Value {
    fn bare(schema: &mut Value) {
        let Some(keys) = schema.as_object_mut() else { return };
        keys.retain(|key, value| key != "description" || !value.is_string());
        keys.values_mut().for_each(bare);
    }
    let tools = belay_server::all_tools().into_iter().map(|tool| (tool.name.to_string(), json!(tool.input_schema)));
    let mut schemas = Value::Object(tools.collect::<Map<_, _>>());
    bare(&mut schemas);
    schemas
}

/// Tools, arguments and an enum's values may be added, and an argument may become optional. Nothing else may change.
fn breaks(place: &str, released: &Value, present: &Value) -> Vec<String> {
    let within = |some: &Value, all: &Value| {
        some.as_array().into_iter().flatten().all(|item| all.as_array().is_some_and(|all| all.contains(item)))
    };
    let kept = match released {
        Value::Object(keys) if present.is_object() => {
            let inner = keys.iter().filter(|(key, _)| *key != "required");
            let inner = inner.flat_map(|(key, value)| breaks(&format!("{place}/{key}"), value, &present[key]));
            let demands_more = !within(&present["required"], &released["required"]);
            return inner.chain(demands_more.then(|| format!("{place}/required"))).collect();
        }
        Value::Array(_) => within(released, present),
        _ => released == present,
    };
    if kept { Vec::new() } else { vec![place.into()] }
}

#[test]
fn no_released_tool_or_argument_is_removed_or_changed() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/server/released-tools.json");
    let released: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(breaks("", &released, &present()), [""; 0]);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(file, format!("{:#}\n", present())).unwrap();
    }
}

#[test]
fn the_comparison_sees_each_kind_of_break() {
    for (place, changed) in [
        ("/recall", json!(null)),
        ("/read_file/properties/at", json!(null)),
        ("/read_file/properties/start_line/type", json!("string")),
        ("/read_file/required", json!(["repo", "path", "at"])),
        ("/end_session/properties/outcome/enum", json!(["worked"])),
    ] {
        let mut broken = present();
        *broken.pointer_mut(place).unwrap() = changed;
        assert_eq!(breaks("", &present(), &broken), [place]);
    }
}
