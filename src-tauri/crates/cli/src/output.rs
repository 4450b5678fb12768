//! Printing: colour only on a terminal, and no control characters from files or assistants.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use belay_engine::{api::Moment, text::visible};
use serde::Serialize;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Text for a person, gathered and then printed at once.
#[derive(Default)]
pub struct Page(String);

pub struct Cell(Style, String);

pub fn cell(style: Style, text: impl Display) -> Cell {
    Cell(style, visible(&text.to_string().replace(['\n', '\t'], " ")))
}

impl Page {
    pub fn line(&mut self, style: Style, text: impl Display) {
        for line in text.to_string().split('\n') {
            let between_tabs: Vec<_> = line.trim_end_matches('\r').split('\t').map(visible).collect();
            self.0 += &format!("{style}{}{style:#}\n", between_tabs.join("\t"));
        }
    }

    pub fn lines(&mut self, style: Style, texts: impl IntoIterator<Item = impl Display>) {
        texts.into_iter().for_each(|text| self.line(style, text));
    }

    /// Aligned columns, or `when_empty`.
    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Cell; N]>, when_empty: &str) {
        let rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() && !when_empty.is_empty() {
            self.line(PLAIN, when_empty);
        }
        let widths: [usize; N] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or(0));
        for row in &rows {
            let last = row.iter().rposition(|cell| !cell.1.is_empty()).unwrap_or(0);
            for (Cell(style, text), width) in row[..last].iter().zip(widths).filter(|(_, width)| *width > 0) {
                self.0 += &format!("{style}{text}{style:#}{}  ", " ".repeat(width - text.chars().count()));
            }
            self.line(row[last].0, &row[last].1);
        }
    }

    pub fn print(self) -> io::Result<()> {
        anstream::stdout().write_all(self.0.as_bytes())
    }

    /// A failure to report has nowhere left to be reported.
    pub fn print_to_stderr(self) {
        drop(anstream::stderr().write_all(self.0.as_bytes()));
    }
}

pub fn bytes(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    Ok(bytes((serde_json::to_string_pretty(value)? + "\n").as_bytes())?)
}

pub fn report_error(message: &str) {
    let mut page = Page::default();
    let (cause, next_step) = message.split_once('\n').map_or((message, None), |(cause, rest)| (cause, Some(rest)));
    page.line(BAD, format_args!("error: {cause}"));
    page.lines(PLAIN, next_step);
    page.print_to_stderr();
}

pub fn time(moment: Moment) -> String {
    moment.local(&jiff::tz::TimeZone::system())
}

/// Enough of a snapshot's id to name it among millions.
pub fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

/// The name that one of the engine's choices has in JSON.
pub fn name_of(choice: impl Serialize) -> String {
    serde_json::to_value(choice).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
}
