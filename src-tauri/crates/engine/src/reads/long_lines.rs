//! One line, such as a notebook's picture or a minified script, must not take the room of all the others.

use std::borrow::Cow;

use super::Budget;

/// No line that a person wrote is longer, a paragraph of prose included.
const LONGEST_LINE: usize = 1500;
/// Enough to see what such a line is.
const SHOWN_OF_LONG_LINE: usize = 200;

pub fn is_long(line: &str, budget: Budget) -> bool {
    line.len() > LONGEST_LINE.min(budget.bytes() / 4).max(2 * SHOWN_OF_LONG_LINE)
}

pub fn shortened(line: &str, budget: Budget) -> Cow<'_, str> {
    if !is_long(line, budget) {
        return line.into();
    }
    let end = line.floor_char_boundary(SHOWN_OF_LONG_LINE);
    format!("{}[… {} more bytes of this line]", &line[..end], line.len() - end).into()
}
