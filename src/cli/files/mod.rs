//! Reads files as people save them. An error names the file and line, and quotes nothing, since dumps hold Secrets.

mod lines;
mod pieces;
mod spool;
pub mod syntax;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

pub use self::spool::Spool;
use self::{
    lines::Lines,
    pieces::{Cutter, MAX_OBJECT_BYTES, TooLarge},
    syntax::{MAX_NODES, SyntaxError, parse},
};
use super::output;
use crate::{api::json::Json, fold::name_some, report::printable};

/// A longer file is cut into pieces, which needs the usual layout of JSON or YAML.
const PARSED_WHOLE_BYTES: usize = 256 << 10;
const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct FileError {
    file: String,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("no Kubernetes object found")]
    Empty,
    #[error("line {0}: one object is larger than the limit of {mib} MiB or {MAX_NODES} values; leave it out", mib = MAX_OBJECT_BYTES >> 20)]
    TooLarge(u64),
    #[error("it is not text in UTF-8, or in UTF-16 with a byte-order mark; unpack it, or save it as UTF-8")]
    NotText,
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("document {number} {shape}")]
    Document { number: usize, shape: WrongShape },
}

#[derive(Debug, thiserror::Error)]
enum WrongShape {
    #[error("has items but no kind, as a List does that was cut off")]
    CutOffList,
    #[error("is not a Kubernetes object: it needs an apiVersion and a kind")]
    NoObject,
}

impl From<TooLarge> for Problem {
    fn from(TooLarge(line): TooLarge) -> Self {
        Self::TooLarge(line)
    }
}

impl FileError {
    fn new(path: &Path, problem: impl Into<Problem>) -> Self {
        Self { file: name_of(path), problem: problem.into() }
    }
}

/// Every Kubernetes object in these files and folders, in order, each with its file's name. `-` is standard input.
pub fn objects(paths: &[PathBuf]) -> Result<Vec<(String, Value)>, FileError> {
    let mut found = Vec::new();
    let keep = |file: &str, object| {
        found.push((file.to_owned(), object));
        Ok(())
    };
    each_object(paths, |_| false, keep)?;
    Ok(found)
}

/// Hands `take` one object at a time, and also any document that is no Kubernetes object but `is_wanted`.
pub fn each_object(
    paths: &[PathBuf],
    is_wanted: fn(&Value) -> bool,
    mut take: impl FnMut(&str, Value) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut is_empty = true;
    for path in paths {
        for file in files_at(path)? {
            let name = name_of(&file);
            let take = &mut |object| {
                is_empty = false;
                take(&name, object)
            };
            let mut unpacker = Unpacker { skips_others: path.is_dir(), is_wanted, documents: 0, kindless: None, take };
            unpacker.read(&file).map_err(|problem| FileError::new(&file, problem))?;
        }
    }
    if is_empty {
        let names: Vec<String> = paths.iter().map(|path| name_of(path)).collect();
        return Err(FileError { file: names.join(", "), problem: Problem::Empty });
    }
    Ok(())
}

fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, FileError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    let mut passed_over = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let file = entry.map_err(|error| FileError::new(path, std::io::Error::from(error)))?.into_path();
        let is_data =
            file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)));
        if is_data && file.is_file() {
            files.push(file);
        } else if file.is_file() {
            passed_over.push(printable(&file.display().to_string(), 256));
        }
    }
    if !passed_over.is_empty() {
        output::note(&format!(
            "left out {}: only files that end in {} are read",
            name_some(&passed_over),
            EXTENSIONS.join(", ")
        ));
    }
    Ok(files)
}

/// The documents of a small file of YAML, JSON or JSON Lines.
pub fn documents(path: &Path) -> Result<Vec<Value>, FileError> {
    parse(&text(path)?).map_err(|error| FileError::new(path, error))
}

/// The whole of a small file.
pub fn text(path: &Path) -> Result<String, FileError> {
    let read = || match read_start(&mut Lines::open(path)?, MAX_OBJECT_BYTES)? {
        start if start.len() > MAX_OBJECT_BYTES => Err(Problem::TooLarge(1)),
        whole => Ok(as_text(&whole)?.to_owned()),
    };
    read().map_err(|problem| FileError::new(path, problem))
}

/// The result is longer than `limit` unless it is the whole text.
fn read_start(lines: &mut Lines, limit: usize) -> Result<Vec<u8>, Problem> {
    let mut start = Vec::new();
    while start.len() <= limit
        && let Some(part) = lines.next_part()?
    {
        start.extend(part);
    }
    if start.contains(&0) { Err(Problem::NotText) } else { Ok(start) }
}

fn as_text(bytes: &[u8]) -> Result<&str, Problem> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(Problem::NotText)
}

/// Takes the objects out of one file.
struct Unpacker<'a> {
    /// A folder may hold other YAML, such as a chart's values.
    skips_others: bool,
    is_wanted: fn(&Value) -> bool,
    documents: usize,
    /// Items with no kind of their own. They wait for their list's kind, which may come after them.
    kindless: Option<Spool>,
    take: &'a mut dyn FnMut(Value) -> io::Result<()>,
}

impl Unpacker<'_> {
    fn read(&mut self, path: &Path) -> Result<(), Problem> {
        let mut lines = Lines::open(path)?;
        let start = read_start(&mut lines, PARSED_WHOLE_BYTES)?;
        if start.len() <= PARSED_WHOLE_BYTES {
            return parse(as_text(&start)?)?.into_iter().try_for_each(|document| self.end_document(document));
        }
        let mut cutter = Cutter::default();
        for line in start.split_inclusive(|byte| *byte == b'\n') {
            cutter.push(line)?;
        }
        while let Some(part) = lines.next_part()? {
            cutter.push(part)?;
            self.parse_pieces(&mut cutter)?;
        }
        cutter.end_document();
        self.parse_pieces(&mut cutter)?;
        // A bare list in YAML has nothing around its items.
        self.end_document(Value::Null)
    }

    fn parse_pieces(&mut self, cutter: &mut Cutter) -> Result<(), Problem> {
        while let Some(piece) = cutter.pop() {
            let parsed =
                parse(as_text(&piece.text)?).map_err(|error| error.renumbered(|line| piece.line_in_file(line)))?;
            for value in parsed {
                match value {
                    document if !piece.is_item => self.end_document(document)?,
                    Value::Array(items) => items.into_iter().try_for_each(|item| self.take_item(item))?,
                    item => self.take_item(item)?,
                }
            }
        }
        Ok(())
    }

    fn take_item(&mut self, item: Value) -> Result<(), Problem> {
        if item["kind"].is_string() && item["apiVersion"].is_string() {
            return self.unpack(item);
        }
        Ok(self.kindless.get_or_insert_default().push(&item)?)
    }

    fn end_document(&mut self, mut document: Value) -> Result<(), Problem> {
        let is_a_list = document["kind"].text().ends_with("List");
        if let Some(items) = document.get_mut("items").filter(|items| items.is_null()) {
            *items = json!([]);
        }
        for item in self.kindless.take().map(Spool::drain).transpose()?.into_iter().flatten() {
            let item: Value = serde_json::from_str(&item?).map_err(io::Error::from)?;
            match document.get_mut("items").and_then(Value::as_array_mut) {
                Some(_) if is_a_list => {
                    self.unpack(
                        json!({"apiVersion": document["apiVersion"], "kind": document["kind"], "items": [item]}),
                    )?;
                }
                Some(items) => items.push(item),
                None => self.unpack(item)?,
            }
        }
        self.unpack(document)?;
        self.documents += 1;
        Ok(())
    }

    fn unpack(&mut self, document: Value) -> Result<(), Problem> {
        let mut objects = Vec::new();
        flatten(document, self.skips_others, self.is_wanted, &mut objects)
            .map_err(|shape| Problem::Document { number: self.documents + 1, shape })?;
        Ok(objects.into_iter().try_for_each(&mut self.take)?)
    }
}

/// Unpacks lists, and gives their items the kind that the API leaves out.
fn flatten(
    document: Value,
    skip_others: bool,
    is_wanted: fn(&Value) -> bool,
    objects: &mut Vec<Value>,
) -> Result<(), WrongShape> {
    let api_version = document["apiVersion"].clone();
    let item_kind = document["kind"].text().strip_suffix("List").map(str::to_owned);
    let is_object = document["kind"].is_string() && api_version.is_string();
    match document {
        Value::Null => Ok(()),
        Value::Array(items) => items.into_iter().try_for_each(|item| flatten(item, skip_others, is_wanted, objects)),
        Value::Object(mut list) if item_kind.is_some() && list.contains_key("items") => {
            let mut items = list.remove("items").unwrap_or_default();
            if let (Value::Array(items), Some(kind)) = (&mut items, item_kind.filter(|kind| !kind.is_empty())) {
                for item in items.iter_mut().filter_map(Value::as_object_mut) {
                    item.entry("kind").or_insert(kind.clone().into());
                    item.entry("apiVersion").or_insert(api_version.clone());
                }
            }
            flatten(items, false, is_wanted, objects)
        }
        _ if is_object || is_wanted(&document) => {
            objects.push(document);
            Ok(())
        }
        // kubectl prints `kind: List` last.
        _ if api_version.is_string() && document["items"].is_array() => Err(WrongShape::CutOffList),
        _ if skip_others => Ok(()),
        _ => Err(WrongShape::NoObject),
    }
}
