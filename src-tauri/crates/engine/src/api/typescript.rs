use std::collections::BTreeMap;

use ts_rs::{TS, TypeVisitor};

use super::*;

struct Declarations {
    config: ts_rs::Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

/// The window's view of this API. A test keeps the checked-in copy equal to it.
pub fn typescript() -> String {
    let mut found = Declarations { config: ts_rs::Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    found.visit::<Event>();
    found.visit::<crate::Error>();
    let mut calls = String::new();
    macro_rules! declare {
        ($($name:ident: $request:ident => $answer:ident;)*) => {
            $(
                found.visit::<$request>();
                found.visit::<$answer>();
                calls += concat!(
                    "  ", stringify!($name), ": { request: ", stringify!($request), "; answer: ", stringify!($answer), " };\n"
                );
            )*
        };
    }
    with_calls!(declare);
    let types = found.by_name.into_values().collect::<Vec<_>>().join("\n");
    format!(
        "// Generated from the engine's `api` module. To update: UPDATE_GENERATED=1 cargo test -p belay-engine\n\n\
         export type Calls = {{\n{calls}}};\n\n{types}"
    )
}
