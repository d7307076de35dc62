//! Standard output: pipes, terminals, and the machine-readable formats.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::{args::Failure, view::Style};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Every cluster and cause, without shortening
    Wide,
    Json,
    Yaml,
}

/// Returns whether anyone is still reading. A closed pipe is not an error.
pub fn print(text: &str) -> io::Result<bool> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        other => other.map(|()| true),
    }
}

/// A remark on standard error, so that it stays out of what is piped on.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "note: {}", crate::report::printable(text, 1024));
}

pub fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

pub fn encode(value: &Value, format: Format) -> Result<String, Failure> {
    Ok(if format == Format::Yaml { serde_saphyr::to_string(value)? } else { format!("{value:#}\n") })
}

fn is_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn style(format: Option<Format>) -> Style {
    let width = terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| usize::from(width.0).max(40));
    let has_colour = is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    Style { width, has_colour, is_wide: format == Some(Format::Wide) }
}

/// Shows successive pictures: in place on a terminal, one after another in a log.
pub struct Screen {
    pub is_live: bool,
    last: String,
    lines_shown: usize,
}

impl Screen {
    pub fn new(may_redraw: bool) -> Self {
        Self { is_live: may_redraw && is_terminal(), last: String::new(), lines_shown: 0 }
    }

    /// Returns whether anyone is still reading.
    pub fn show(&mut self, text: String) -> io::Result<bool> {
        if text == self.last {
            return Ok(true);
        }
        self.last = text;
        if !self.is_live {
            return print(&self.last);
        }
        // What has scrolled off or wrapped cannot be redrawn, so the picture is cut to the screen and wrapping is off.
        let height =
            terminal_size::terminal_size_of(io::stdout()).map_or(24, |(_, height)| usize::from(height.0).max(3));
        let mut lines: Vec<String> = self.last.lines().map(str::to_owned).collect();
        if lines.len() >= height {
            let hidden = lines.split_off(height - 2).len();
            lines.push(format!("({hidden} more lines)"));
        }
        print(&redraw(std::mem::replace(&mut self.lines_shown, lines.len()), &lines))
    }
}

/// Erases line by line. Clearing from the top first would make tmux keep every picture in its history.
fn redraw(lines_shown: usize, lines: &[String]) -> String {
    let back = if lines_shown == 0 { String::new() } else { format!("\x1b[{lines_shown}F") };
    let lines: String = lines.iter().map(|line| format!("\x1b[2K{line}\n")).collect();
    format!("{back}\x1b[?7l{lines}\x1b[?7h\x1b[J")
}

#[test]
fn a_redraw_goes_back_overwrites_and_only_then_clears_the_rest() {
    assert_eq!(redraw(3, &["new".into()]), "\x1b[3F\x1b[?7l\x1b[2Knew\n\x1b[?7h\x1b[J");
}
