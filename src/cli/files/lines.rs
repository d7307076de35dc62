//! A file's text, a line at a time, without what tools put around the objects.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// A longer line comes in parts.
const PART_BYTES: u64 = 64 << 10;
const LOG_START: &[u8] = b"==== START logs for container ";
const LOG_END: &[u8] = b"==== END logs for container ";

pub struct Lines {
    source: Box<dyn BufRead>,
    part: Vec<u8>,
    is_in_log: bool,
}

impl Lines {
    /// A byte-order mark decides the encoding; without one it is UTF-8. `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self { source: Box::new(BufReader::new(text)), part: Vec::new(), is_in_log: false })
    }

    pub fn next_part(&mut self) -> io::Result<Option<&[u8]>> {
        let begins_line = self.part.last().is_none_or(|last| *last == b'\n');
        self.part.clear();
        if self.source.by_ref().take(PART_BYTES).read_until(b'\n', &mut self.part)? == 0 {
            return Ok(None);
        }
        // `kubectl cluster-info dump` prints each pod's log between two marks. Lines keep their numbers.
        if self.is_in_log || self.part.starts_with(LOG_START) {
            self.is_in_log = !self.part.windows(LOG_END.len()).any(|window| window == LOG_END);
            return Ok(Some(if self.part.ends_with(b"\n") { b"\n" } else { b"" }));
        }
        // Appending one saved file to another leaves a byte-order mark inside, and `copy` ends the result with 0x1a.
        let part = self.part.strip_prefix("\u{feff}".as_bytes()).filter(|_| begins_line).unwrap_or(&self.part);
        Ok(Some(part.strip_suffix(b"\x1a").unwrap_or(part)))
    }
}
