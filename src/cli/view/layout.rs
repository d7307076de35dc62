//! Widths, wrapping, bars, colours and tables.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use crate::{api::status::Health, report::printable};

pub const MAX_CAUSE_BYTES: usize = 100;

const COLUMN_GAP: usize = 3;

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
    let mut lines: Vec<Vec<String>> = vec![header.iter().map(|name| (*name).to_owned()).collect()];
    for row in rows {
        lines.push(row.iter().map(|cell| printable_with_indent(cell)).collect());
    }
    let mut widths = vec![0; header.len()];
    for cells in &lines {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.width().max(*width);
        }
    }
    let mut text = String::new();
    for cells in &lines {
        let mut line = String::new();
        for ((cell, width), name) in cells.iter().zip(&widths).zip(header) {
            match Health::WORST_FIRST.into_iter().find(|health| *name == "HEALTH" && health.as_str() == cell) {
                Some(health) => line += &style.paint(health, cell),
                None => line += cell,
            }
            line += &" ".repeat(width - cell.width() + COLUMN_GAP);
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}

fn printable_with_indent(cell: &str) -> String {
    let indent = cell.len() - cell.trim_start_matches(' ').len();
    " ".repeat(indent) + &printable(cell, 4096)
}
