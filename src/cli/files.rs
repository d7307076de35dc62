//! Reads files as people save them. An error names the file and line, and quotes nothing, since dumps hold Secrets.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{
    output,
    syntax::{SyntaxError, parse},
};
use crate::{api::json::Json, fold::name_some, report::printable};

const MAX_FILE_BYTES: usize = 256 << 20;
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

    #[error("larger than the limit of {} MiB; split it, or dump fewer kinds", MAX_FILE_BYTES >> 20)]
    TooLarge,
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

impl FileError {
    fn new(path: &Path, problem: impl Into<Problem>) -> Self {
        Self { file: name_of(path), problem: problem.into() }
    }
}

/// Every Kubernetes object in these files and folders, in order, each with its file's name. `-` is standard input.
pub fn objects(paths: &[PathBuf]) -> Result<Vec<(String, Value)>, FileError> {
    objects_or(paths, |_| false)
}

/// The same, with any other documents that `is_wanted`.
pub fn objects_or(paths: &[PathBuf], is_wanted: fn(&Value) -> bool) -> Result<Vec<(String, Value)>, FileError> {
    let mut found = Vec::new();
    for path in paths {
        let is_folder = path.is_dir();
        for file in files_at(path)? {
            let name = name_of(&file);
            let mut objects = Vec::new();
            for (number, document) in (1..).zip(documents(&file)?) {
                // A folder may hold other YAML, such as a chart's values.
                flatten(document, is_folder, is_wanted, &mut objects)
                    .map_err(|shape| FileError::new(&file, Problem::Document { number, shape }))?;
            }
            found.extend(objects.into_iter().map(|object| (name.clone(), object)));
        }
    }
    if found.is_empty() {
        let names: Vec<String> = paths.iter().map(|path| name_of(path)).collect();
        return Err(FileError { file: names.join(", "), problem: Problem::Empty });
    }
    Ok(found)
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

/// The documents of one file of YAML, JSON or JSON Lines.
pub fn documents(path: &Path) -> Result<Vec<Value>, FileError> {
    parse(&without_logs(text(path)?)).map_err(|error| FileError::new(path, error))
}

/// `kubectl cluster-info dump` prints each pod's log between two marks. Lines keep their numbers.
fn without_logs(text: String) -> String {
    const START: &str = "==== START logs for container ";
    if !text.contains(START) {
        return text;
    }
    let mut kept = String::new();
    let mut is_in_log = false;
    for line in text.lines() {
        is_in_log |= line.starts_with(START);
        kept += if is_in_log { "" } else { line };
        kept.push('\n');
        is_in_log &= !line.contains("==== END logs for container ");
    }
    kept
}

/// A byte-order mark decides the encoding; without one it is UTF-8.
pub fn text(path: &Path) -> Result<String, FileError> {
    let bytes = read(path).map_err(|problem| FileError::new(path, problem))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        return Err(FileError::new(path, Problem::NotText));
    }
    // Appending one saved file to another leaves a byte-order mark inside.
    Ok(text.trim_end_matches('\u{1a}').replace("\n\u{feff}", "\n"))
}

fn read(path: &Path) -> Result<Vec<u8>, Problem> {
    let source: Box<dyn Read> = match fs::metadata(path) {
        _ if path == "-" => Box::new(std::io::stdin()),
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES as u64 => return Err(Problem::TooLarge),
        _ => Box::new(fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES { Err(Problem::TooLarge) } else { Ok(bytes) }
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
