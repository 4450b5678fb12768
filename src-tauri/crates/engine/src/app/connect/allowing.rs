//! Which of Belay's tools an assistant may call without asking the person itself.
//!
//! Reads and sessions change nothing of the person's. A write is allowed only while Belay's own click guards it: in
//! `chat` mode the assistant's question is the only one that is asked.

use belay_assistants::{PRODUCTS, Product, Settings};

use super::notebook;
use crate::api::Mode;
use crate::app::tools::TOOLS;
use crate::{Client, Error, Result, app::Engine};

pub fn allowed_tools(client: &Client) -> Vec<&'static str> {
    let offered = TOOLS.iter().filter(|tool| tool.is_offered_to(client));
    offered.filter(|tool| !tool.needs_approval() || client.mode == Mode::Click).map(|tool| tool.name).collect()
}

pub fn write_tools() -> Vec<&'static str> {
    TOOLS.iter().filter(|tool| tool.needs_approval()).map(|tool| tool.name).collect()
}

/// Makes the rules fit the client, and says what they allow. Only a rule that cannot be taken back is an error.
pub fn set_rules(engine: &Engine, product: &dyn Product, settings: &mut Settings, client: &Client) -> Result<String> {
    let (title, tools) = (product.title(), allowed_tools(client));
    settings.allow_no_more_than(&tools)?;
    Ok(match settings.allow(&client.name, &tools) {
        Err(error) => format!("{title} may ask you before each of Belay's tools, because {error}"),
        Ok(()) if product.rules(&engine.options.machine, &tools).is_none() => {
            format!("{title} may ask you before each of Belay's tools: only you can allow them there.")
        }
        Ok(()) if client.mode == Mode::Click => {
            format!(
                "{title} is allowed to call Belay's tools without asking. Each write still waits for your approval in Belay."
            )
        }
        Ok(()) => format!("{title} is allowed to call Belay's read and session tools without asking, and no others."),
    })
}

/// Must succeed before a client gets this mode, or its writes would be guarded by neither the assistant nor Belay.
pub fn before_mode_changes(engine: &Engine, client: &str, mode: Mode) -> Result<()> {
    if mode != Mode::Chat {
        return Ok(());
    }
    let harmless: Vec<_> = TOOLS.iter().filter(|tool| !tool.needs_approval()).map(|tool| tool.name).collect();
    edit_for(engine, client, |_, settings| Ok(settings.allow_no_more_than(&harmless)?)).map_err(|error| {
        Error::new(format!(
            "{client} is allowed to write without asking, and that could not be taken back: {}",
            error.message
        ))
        .next("Its mode is as it was. Correct that and try again.")
    })
}

/// A rule that is missing afterwards only makes the assistant ask, and `doctor` finds it.
pub fn after_access_changed(engine: &Engine, client: &Client) {
    let fit = |product: &dyn Product, settings: &mut Settings| match settings.has_entry() {
        true => set_rules(engine, product, settings, client).map(drop),
        false => Ok(()),
    };
    if let Err(error) = edit_for(engine, &client.name, fit) {
        tracing::warn!(%error, "could not bring an assistant's allow rules up to date");
    }
}

/// Edits the settings of each assistant that has rules which were written for this client.
fn edit_for(engine: &Engine, client: &str, edit: impl Fn(&dyn Product, &mut Settings) -> Result<()>) -> Result<()> {
    for product in PRODUCTS {
        let notebook = notebook(engine, product);
        if notebook.client()?.as_deref() == Some(client) {
            let mut settings = Settings::read(product, &engine.options.machine, &notebook)?;
            edit(product, &mut settings)?;
            settings.save()?;
        }
    }
    Ok(())
}
