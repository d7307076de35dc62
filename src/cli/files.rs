//! Reads files as people save them. An error names the file and line, and quotes nothing, since dumps hold Secrets.

use std::{
    borrow::Cow,
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::api::json::Json;

const MAX_FILE_BYTES: usize = 256 << 20;
/// serde_json's own limit is the same.
const MAX_NESTING: usize = 128;
const MAX_ALIAS_NODES: usize = 100_000;
const MAX_FOLDER_DEPTH: usize = 32;
const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

/// Every Kubernetes object in these files and folders, in order, each with its file's name. `-` is standard input.
pub fn objects(paths: &[PathBuf]) -> Result<Vec<(String, Value)>, String> {
    let mut found = Vec::new();
    for path in paths {
        let (mut files, is_folder) = (Vec::new(), path.is_dir());
        expand(path, 0, &mut files)?;
        for file in files {
            let (name, mut objects) = (name_of(&file), Vec::new());
            for (index, document) in documents(&file)?.into_iter().enumerate() {
                // A folder may hold other YAML, such as a chart's values.
                flatten(document, is_folder, &mut objects)
                    .map_err(|problem| format!("{name}: document {} {problem}", index + 1))?;
            }
            found.extend(objects.into_iter().map(|object| (name.clone(), object)));
        }
    }
    if found.is_empty() {
        return Err(format!(
            "{}: no Kubernetes object found",
            paths.iter().map(|path| name_of(path)).collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(found)
}

fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

fn expand(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), String> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    } else if depth > MAX_FOLDER_DEPTH {
        return Err(format!("{}: folders are nested deeper than the limit of {MAX_FOLDER_DEPTH}", path.display()));
    }
    let entries: Result<Vec<PathBuf>, _> =
        fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries = entries.map_err(|error| format!("{}: {error}", path.display()))?;
    entries.sort();
    for entry in
        entries.iter().filter(|entry| !entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")))
    {
        let is_data = entry.is_file()
            && entry.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)));
        // A linked folder could lead back here.
        if is_data || (entry.is_dir() && !entry.is_symlink()) {
            expand(entry, depth + 1, files)?;
        }
    }
    Ok(())
}

/// The documents of one file of YAML, JSON or JSON Lines.
pub fn documents(path: &Path) -> Result<Vec<Value>, String> {
    read(path).and_then(decode).and_then(|text| parse(&text)).map_err(|problem| format!("{}: {problem}", name_of(path)))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let too_large = || format!("larger than the limit of {} MiB; split it, or dump fewer kinds", MAX_FILE_BYTES >> 20);
    let source: Box<dyn Read> = match fs::metadata(path) {
        _ if path == "-" => Box::new(std::io::stdin()),
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES as u64 => return Err(too_large()),
        _ => Box::new(fs::File::open(path).map_err(|error| error.to_string())?),
    };
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>());
        text.ok().filter(|_| rest.is_empty()).ok_or("it is UTF-16, but damaged or cut off")
    };
    let text = match bytes[..] {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => return Err("it is compressed; unpack it first".into()),
        [0xff, 0xfe, ..] | [1..=255, 0, _, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=255, 0, ..] => utf16(u16::from_be_bytes)?,
        // Names and numbers are ASCII in any code page, so a guess can garble a message at most.
        _ => {
            String::from_utf8(bytes).unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
        }
    };
    if text.contains('\0') {
        return Err("it is not text in UTF-8 or UTF-16".into());
    }
    // Appending one saved file to another leaves a byte-order mark inside.
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').replace("\n\u{feff}", "\n"))
}

fn parse(text: &str) -> Result<Vec<Value>, String> {
    if !text.trim_start().starts_with(['{', '[']) {
        return parse_yaml(text);
    }
    let error = match serde_json::Deserializer::from_str(text).into_iter().collect() {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    let problem = match error.to_string().split(" at line ").next().unwrap_or_default() {
        _ if error.is_eof() => return Err(format!("line {}: the JSON is cut off", error.line())),
        "recursion limit exceeded" => {
            return Err(format!("line {}: nested deeper than the limit of {MAX_NESTING}", error.line()));
        }
        problem => format!("line {}, column {}: invalid JSON: {problem}", error.line(), error.column()),
    };
    // YAML can begin with a brace too.
    parse_yaml(text).map_err(|yaml| if text.contains("\n---") { yaml } else { problem })
}

/// kubectl leaves a string such as the commit `12e4567` unquoted, since it is too large for a number.
fn quote_overflows(text: &str) -> String {
    let quoted = |line: &str| {
        let (head, word) = line.trim_end().rsplit_once(' ').filter(|(head, _)| head.ends_with([':', '-']))?;
        let overflows = word.parse().is_ok_and(f64::is_infinite) && word.contains(|c: char| c.is_ascii_digit());
        overflows.then(|| format!("{head} '{word}'\n"))
    };
    text.split_inclusive('\n').map(|line| quoted(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
}

fn parse_yaml(text: &str) -> Result<Vec<Value>, String> {
    let options = || {
        serde_saphyr::options! {
            with_snippet: false,
            strict_booleans: true,
            budget: serde_saphyr::budget! {
                max_depth: MAX_NESTING,
                max_documents: usize::MAX,
                max_events: usize::MAX,
                max_nodes: usize::MAX,
                max_total_scalar_bytes: text.len().saturating_mul(2).saturating_add(16 << 20),
                enforce_alias_anchor_ratio: false,
            },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIAS_NODES },
        }
    };
    let is_non_finite =
        |error: &serde_saphyr::Error| matches!(error.without_snippet(), serde_saphyr::Error::NonFiniteFloat { .. });
    let documents = match serde_saphyr::from_str_multiple_with_options(text, options()) {
        Err(error) if is_non_finite(&error) => {
            serde_saphyr::from_str_multiple_with_options(&quote_overflows(text), options())
        }
        result => result,
    };
    documents.map_err(|error| {
        let message = error.without_snippet().to_string();
        let problem = match message.split(" at line ").next().unwrap_or_default() {
            _ if is_non_finite(&error) => "a number is not finite; put it in quotes".to_owned(),
            problem if problem.contains("Depth") || problem.contains("recursion") => {
                format!("nested deeper than the limit of {MAX_NESTING}")
            }
            problem if problem.contains("replay") || problem.contains("budget") => {
                format!("its aliases expand past the limit of {MAX_ALIAS_NODES} nodes or 16 MiB")
            }
            problem if problem.contains("duplicate") => {
                "a key is repeated; if dumps were appended, put a line with --- between them".to_owned()
            }
            problem => format!("invalid YAML: {problem}"),
        };
        format!("line {}: {problem}", error.location().map_or(1, |location| location.line()))
    })
}

/// Unpacks lists, and gives their items the kind that the API leaves out.
fn flatten(document: Value, skip_others: bool, objects: &mut Vec<Value>) -> Result<(), &'static str> {
    let (api_version, item_kind) =
        (document["apiVersion"].clone(), document["kind"].text().strip_suffix("List").map(str::to_owned));
    let is_object = document["kind"].is_string() && api_version.is_string();
    match document {
        Value::Null => Ok(()),
        Value::Array(items) => items.into_iter().try_for_each(|item| flatten(item, skip_others, objects)),
        Value::Object(mut list) if item_kind.is_some() && list.contains_key("items") => {
            let mut items = list.remove("items").unwrap_or_default();
            for item in items
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter_map(Value::as_object_mut)
                .filter(|_| item_kind.as_deref() != Some(""))
            {
                item.entry("kind").or_insert(item_kind.clone().into());
                item.entry("apiVersion").or_insert(api_version.clone());
            }
            flatten(items, false, objects)
        }
        _ if is_object => {
            objects.push(document);
            Ok(())
        }
        // kubectl prints `kind: List` last.
        _ if api_version.is_string() && document["items"].is_array() => {
            Err("has items but no kind, as a List does that was cut off")
        }
        _ if skip_others => Ok(()),
        _ => Err("is not a Kubernetes object: it needs an apiVersion and a kind"),
    }
}
