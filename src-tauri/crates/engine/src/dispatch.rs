//! Routes each of the owner's calls to the module that answers it.

use serde_json::Value;

use crate::{api::*, *};

impl Engine {
    pub fn call<C: Call>(&self, caller: Caller, request: C) -> Result<C::Answer> {
        Ok(serde_json::from_value(self.call_json(caller, C::NAME, serde_json::to_value(request)?)?)?)
    }

    pub fn call_json(&self, caller: Caller, name: &str, request: Value) -> Result<Value> {
        settings::refresh(self);
        let malformed = |cause| Error::new(format!("malformed `{name}` request: {cause}"));
        macro_rules! route {
            (@pass caller) => { caller };
            ($($name:ident: $request:ident => $answer:ident = $module:ident::$handler:ident $(, $caller:ident)?;)*) => {
                match name {
                    $(stringify!($name) => {
                        let request: $request = serde_json::from_value(request).map_err(malformed)?;
                        let answer: $answer = $module::$handler(self, request $(, route!(@pass $caller))?)?;
                        Ok(serde_json::to_value(answer)?)
                    })*
                    _ => Err(Error::new(format!("this Belay ({}) has no call `{name}`", env!("CARGO_PKG_VERSION")))
                        .next("If Belay was just upgraded, start it again.")),
                }
            };
        }
        with_calls!(route)
    }
}
