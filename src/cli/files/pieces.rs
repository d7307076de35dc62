//! Cuts a long text into its documents, and a list into its items, so that one object at a time is parsed.

use std::{collections::VecDeque, mem};

use super::syntax::MAX_NODES;

/// etcd takes 1.5 MiB, which indenting can make several times longer.
pub const MAX_OBJECT_BYTES: usize = 16 << 20;

#[derive(Debug, Default, PartialEq)]
pub struct Piece {
    pub text: Vec<u8>,
    /// How many lines of the file come before it.
    pub lines_before: u64,
    /// An item of the document that follows it.
    pub is_item: bool,
    /// After which of a document's lines its items were taken out.
    gap_after: u64,
    /// How many lines those items had.
    gap_lines: u64,
    /// Counted only in JSON, since the YAML parser has a limit of its own.
    nodes: usize,
}

impl Piece {
    pub fn line_in_file(&self, line: u64) -> u64 {
        self.lines_before + line + if line > self.gap_after { self.gap_lines } else { 0 }
    }

    fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}

/// The line at which an object begins that is past a limit.
#[derive(Debug, PartialEq)]
pub struct TooLarge(pub u64);

#[derive(Default)]
enum Language {
    #[default]
    Undecided,
    Json(JsonPlace),
    Yaml(YamlPlace),
}

#[derive(Default)]
struct JsonPlace {
    depth: usize,
    /// The depth inside the list whose items are being cut out.
    list_depth: Option<usize>,
    is_in_string: bool,
    is_escaped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum YamlPlace {
    Outside,
    BeforeItems,
    InItems {
        indent: usize,
        /// An item has set an anchor. Later items may refer to that, so from there on all stay in one piece.
        has_anchor: bool,
    },
}

#[derive(Default)]
pub struct Cutter {
    language: Language,
    document: Piece,
    item: Option<Piece>,
    lines: u64,
    is_within_line: bool,
    done: VecDeque<Piece>,
}

impl Cutter {
    /// Takes a line, or the next part of a long one.
    pub fn push(&mut self, part: &[u8]) -> Result<(), TooLarge> {
        if !self.is_within_line {
            self.begin_line(part);
        }
        self.is_within_line = !part.ends_with(b"\n");
        match mem::take(&mut self.language) {
            Language::Json(mut place) => {
                for byte in part {
                    self.push_json(&mut place, *byte);
                }
                self.language = Language::Json(place);
            }
            other => {
                self.current().text.extend(part);
                self.language = other;
            }
        }
        self.lines += u64::from(!self.is_within_line);
        let mut pieces = self.done.iter().chain([&self.document]).chain(&self.item);
        match pieces.find(|piece| piece.text.len() > MAX_OBJECT_BYTES || piece.nodes > MAX_NODES) {
            Some(piece) => Err(TooLarge(piece.lines_before + 1)),
            None => Ok(()),
        }
    }

    pub fn end_document(&mut self) {
        self.end_item();
        let next = Piece { lines_before: self.lines, ..Piece::default() };
        let document = mem::replace(&mut self.document, next);
        if !document.is_blank() {
            self.done.push_back(document);
        }
    }

    pub fn pop(&mut self) -> Option<Piece> {
        self.done.pop_front()
    }

    fn current(&mut self) -> &mut Piece {
        self.item.as_mut().unwrap_or(&mut self.document)
    }

    fn begin_item(&mut self) {
        self.end_item();
        self.item = Some(Piece { lines_before: self.lines, is_item: true, ..Piece::default() });
    }

    fn end_item(&mut self) {
        let Some(item) = self.item.take() else { return };
        if self.document.gap_lines == 0 {
            self.document.gap_after = item.lines_before - self.document.lines_before;
        }
        self.document.gap_lines += self.lines - item.lines_before;
        if !item.is_blank() {
            self.done.push_back(item);
        }
    }

    fn begin_line(&mut self, line: &[u8]) {
        let content = line.trim_ascii();
        if line.strip_prefix(b"---").is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace)) {
            self.end_document();
            self.language = Language::Undecided;
            return;
        }
        if content.is_empty() || content.starts_with(b"#") {
            return;
        }
        match self.language {
            Language::Undecided if content.starts_with(b"{") || content.starts_with(b"[") => {
                self.end_document();
                self.language = Language::Json(JsonPlace::default());
            }
            // A document may be a bare list.
            Language::Undecided => self.language = Language::Yaml(self.place_of(line, YamlPlace::BeforeItems)),
            Language::Yaml(before) => self.language = Language::Yaml(self.place_of(line, before)),
            Language::Json(_) => {}
        }
    }

    fn place_of(&mut self, line: &[u8], before: YamlPlace) -> YamlPlace {
        let content = line.trim_ascii();
        let own_indent = line.len() - line.trim_ascii_start().len();
        let is_entry = content == b"-" || content.starts_with(b"- ");
        let sets_anchor = content.windows(3).any(|three| three == b": &" || three == b"- &");
        match before {
            YamlPlace::BeforeItems if is_entry => {
                self.begin_item();
                YamlPlace::InItems { indent: own_indent, has_anchor: sets_anchor }
            }
            YamlPlace::InItems { indent, has_anchor } if own_indent > indent || (own_indent == indent && is_entry) => {
                if own_indent == indent && !has_anchor {
                    self.begin_item();
                }
                YamlPlace::InItems { indent, has_anchor: has_anchor || sets_anchor }
            }
            _ => {
                self.end_item();
                if own_indent == 0 && content == b"items:" { YamlPlace::BeforeItems } else { YamlPlace::Outside }
            }
        }
    }

    fn push_json(&mut self, place: &mut JsonPlace, byte: u8) {
        if place.is_in_string {
            place.is_in_string = place.is_escaped || byte != b'"';
            place.is_escaped = !place.is_escaped && byte == b'\\';
            return self.current().text.push(byte);
        }
        let is_between_items = place.list_depth == Some(place.depth);
        if is_between_items && byte == b',' {
            return self.begin_item();
        }
        if is_between_items && byte == b']' {
            self.end_item();
            place.list_depth = None;
        }
        let opens_list =
            byte == b'[' && (place.depth == 0 || (place.depth == 1 && ends_with_items_key(&self.document.text)));
        let piece = self.current();
        piece.text.push(byte);
        piece.nodes += usize::from(b"{[,:".contains(&byte));
        match byte {
            b'"' => place.is_in_string = true,
            b'{' | b'[' => place.depth += 1,
            b'}' | b']' if place.depth <= 1 => {
                *place = JsonPlace::default();
                self.end_document();
            }
            b'}' | b']' => place.depth -= 1,
            _ => {}
        }
        if opens_list {
            place.list_depth = Some(place.depth);
            self.begin_item();
        }
    }
}

fn ends_with_items_key(text: &[u8]) -> bool {
    text.trim_ascii_end().strip_suffix(b":").is_some_and(|key| key.trim_ascii_end().ends_with(b"\"items\""))
}

#[test]
fn documents_and_items_are_cut_apart() {
    for (text, expected) in [
        (
            r#"{"items": [{"a": "],\""}, [1, 2]], "kind": "List"} {"b": {"items": [1]}}"#,
            r#"{"a": "],\""}|[1, 2]|{"items": [], "kind": "List"}|{"b": {"items": [1]}}"#,
        ),
        ("[1,\n2]\n---\na: 1\n", "1|2|[]|---\na: 1"),
        (
            "items:\n- a: |\n    - x\n\n# note\n- b: 1\nkind: List\n",
            "- a: |\n    - x\n\n# note|- b: 1|items:\nkind: List",
        ),
        ("items:\n  - a: 1\n  - b: 1\n---\nlist:\n- c\n", "- a: 1|- b: 1|items:|---\nlist:\n- c"),
        ("- a: 1\n- b: &x 1\n- c: *x\n", "- a: 1|- b: &x 1\n- c: *x"),
    ] {
        let mut cutter = Cutter::default();
        for line in text.split_inclusive('\n') {
            cutter.push(line.as_bytes()).unwrap();
        }
        cutter.end_document();
        let pieces = cutter.done.iter().map(|piece| std::str::from_utf8(piece.text.trim_ascii()).unwrap());
        assert_eq!(Vec::from_iter(pieces).join("|"), expected);
    }
}
