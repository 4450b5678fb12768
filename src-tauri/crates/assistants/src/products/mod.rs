//! The table of assistants.

mod claude_code;
mod claude_desktop;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod vscode;
mod zed;

use crate::Product;

/// In the order in which they are listed to the person.
pub static PRODUCTS: [&dyn Product; 10] = [
    &claude_code::ClaudeCode,
    &claude_desktop::ClaudeDesktop,
    &cursor::Cursor,
    &vscode::Vscode,
    &codex::Codex,
    &gemini::Gemini,
    &zed::Zed,
    &opencode::Opencode,
    &cline::Cline,
    &copilot::Copilot,
];

pub fn named(name: &str) -> Option<&'static dyn Product> {
    PRODUCTS.into_iter().find(|product| product.name() == name)
}

/// Whether two names stand for one assistant, as a client named "Claude Code" does for the hooks of `claude-code`.
pub fn same_assistant(a: &str, b: &str) -> bool {
    let meant = |name: &str| {
        let name = name.to_lowercase();
        // A maker's desktop app is another program than the one that runs the hooks.
        let fits = |product: &&dyn Product| name.starts_with(product.nickname()) && !name.contains("desktop");
        PRODUCTS.into_iter().find(fits).map(Product::name)
    };
    a == b || meant(a).is_some_and(|product| meant(b) == Some(product))
}
