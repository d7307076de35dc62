//! Texts that must wait for the end of their file. They are kept compressed, and in memory since they may hold Secrets.

use std::io::{self, BufRead, BufReader, Cursor, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use serde_json::Value;

pub struct Spool(FrameEncoder<Vec<u8>>);

impl Default for Spool {
    fn default() -> Self {
        Self(FrameEncoder::new(Vec::new()))
    }
}

impl Spool {
    pub fn push(&mut self, value: &Value) -> io::Result<()> {
        self.0.write_all(format!("{value}\n").as_bytes())
    }

    /// Each value as JSON, in order.
    pub fn drain(self) -> io::Result<impl Iterator<Item = io::Result<String>>> {
        Ok(BufReader::new(FrameDecoder::new(Cursor::new(self.0.finish()?))).lines())
    }
}
