//! Widths, wrapping, bars, colours and tables.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use crate::{api::status::Health, report::printable};

#[derive(Clone, Copy)]
pub struct Style {
    pub width: usize,
    pub has_colour: bool,
    /// Nothing is shortened.
    pub is_wide: bool,
}

impl Style {
    pub fn paint(self, health: Health, text: &str) -> String {
        let colour = match health {
            Health::Healthy => AnsiColor::Green,
            Health::Suspended => AnsiColor::Cyan,
            Health::Progressing => AnsiColor::Yellow,
            Health::Unknown => AnsiColor::Magenta,
            Health::Degraded => AnsiColor::Red,
        }
        .on_default();
        if self.has_colour { format!("{colour}{text}{colour:#}") } else { text.to_owned() }
    }
}

pub fn symbol(health: Health) -> &'static str {
    match health {
        Health::Healthy => ".",
        Health::Suspended => "=",
        Health::Progressing => "~",
        Health::Unknown => "?",
        Health::Degraded => "X",
    }
}

/// Full only when all are done, and empty only when none is.
pub fn bar(done: i32, total: i32, cells: usize) -> String {
    let filled = match (usize::try_from(done).unwrap_or(0), usize::try_from(total).unwrap_or(0)) {
        (0, _) => 0,
        (done, total) if done >= total => cells,
        (done, total) => (done * cells / total).max(1),
    };
    format!("[{}{}]", "#".repeat(filled), "-".repeat(cells - filled))
}

/// Lines of at most `width` columns, the first after `first` and the others after `rest`.
pub fn wrap(text: &str, first: &str, rest: &str, width: usize) -> String {
    let options = textwrap::Options::new(width).initial_indent(first).subsequent_indent(rest);
    // Names have hyphens, and must stay whole to be copied.
    textwrap::fill(&printable(text, usize::MAX), options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

/// A column named HEALTH is coloured.
pub fn table(header: &[&str], rows: Vec<Vec<String>>, style: Style) -> String {
    let keep_indent = |cell: &String| {
        let indent = cell.len() - cell.trim_start_matches(' ').len();
        " ".repeat(indent) + &printable(cell, 4096)
    };
    let clean = |row: Vec<String>| row.iter().map(keep_indent).collect::<Vec<_>>();
    let rows: Vec<Vec<String>> =
        std::iter::once(header.iter().map(|name| (*name).to_owned()).collect()).chain(rows).map(clean).collect();
    let widths: Vec<usize> = (0..header.len())
        .map(|column| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).zip(header).map(|((cell, width), name)| {
            let health = Health::WORST_FIRST.into_iter().find(|health| *name == "HEALTH" && health.as_str() == cell);
            health.map_or_else(|| cell.clone(), |health| style.paint(health, cell))
                + &" ".repeat(width - cell.width() + 3)
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
