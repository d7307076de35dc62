//! Decodes a list as it arrives, so that memory does not depend on its size.

use serde::{Deserialize, de::IgnoredAny};

use crate::api::object::Object;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListMetadata {
    pub resource_version: String,
    pub r#continue: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("its answer is not a list")]
pub struct NotAList;

#[derive(Default)]
pub struct ListDecoder {
    pending: Vec<u8>,
    /// An item that was cut off is tried again only once this much has come, so that a large one is not parsed often.
    enough: usize,
    place: Place,
    metadata: Option<ListMetadata>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Members,
    Items,
    End,
}

/// Why decoding stopped.
enum Stop {
    NeedsMore,
    Malformed,
}

impl ListDecoder {
    pub fn push(&mut self, data: &[u8], on_item: &mut impl FnMut(&Object)) -> Result<(), NotAList> {
        self.pending.extend_from_slice(data);
        if self.pending.len() < self.enough { Ok(()) } else { self.decode(on_item) }
    }

    pub fn finish(mut self, on_item: &mut impl FnMut(&Object)) -> Result<ListMetadata, NotAList> {
        self.decode(on_item)?;
        if self.place != Place::End {
            return Err(NotAList);
        }
        self.metadata.ok_or(NotAList)
    }

    fn decode(&mut self, on_item: &mut impl FnMut(&Object)) -> Result<(), NotAList> {
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = &pending[..];
        while self.place != Place::End {
            match self.step(rest, on_item) {
                Ok(after) => rest = after,
                Err(Stop::NeedsMore) => break,
                Err(Stop::Malformed) => return Err(NotAList),
            }
        }
        pending.drain(..pending.len() - rest.len());
        self.enough = 2 * pending.len();
        self.pending = pending;
        Ok(())
    }

    /// Takes one bracket, member or item, and returns what follows it.
    fn step<'a>(&mut self, text: &'a [u8], on_item: &mut impl FnMut(&Object)) -> Result<&'a [u8], Stop> {
        let text = text.trim_ascii_start();
        let (first, after) = text.split_first().ok_or(Stop::NeedsMore)?;
        match (self.place, first) {
            (Place::Start, b'{') | (Place::Items, b']') => self.place = Place::Members,
            (Place::Members, b'}') => self.place = Place::End,
            (Place::Members | Place::Items, b',') => {}
            (Place::Members, _) => return self.member(text),
            (Place::Items, _) => {
                return match take::<Object>(text) {
                    Ok((object, after)) => {
                        on_item(&object);
                        Ok(after)
                    }
                    // An item whose metadata cannot be read is left out; it must not hold up the rest.
                    Err(Stop::Malformed) => Ok(take::<IgnoredAny>(text)?.1),
                    Err(Stop::NeedsMore) => Err(Stop::NeedsMore),
                };
            }
            (Place::Start | Place::End, _) => return Err(Stop::Malformed),
        }
        Ok(after)
    }

    fn member<'a>(&mut self, text: &'a [u8]) -> Result<&'a [u8], Stop> {
        let (name, after) = take::<String>(text)?;
        let value = after.trim_ascii_start().get(1..).ok_or(Stop::NeedsMore)?.trim_ascii_start();
        match (name.as_str(), value.split_first().ok_or(Stop::NeedsMore)?) {
            ("items", (b'[', after)) => {
                self.place = Place::Items;
                Ok(after)
            }
            ("metadata", _) => {
                let (metadata, after) = take(value)?;
                self.metadata = Some(metadata);
                Ok(after)
            }
            _ => Ok(take::<IgnoredAny>(value)?.1),
        }
    }
}

/// The value at the start of `text`, and what follows it.
fn take<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<(T, &'a [u8]), Stop> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, &text[values.byte_offset()..])),
        // A number that is cut off after its sign or point reads as malformed, not as unfinished.
        Some(Err(error)) if !error.is_eof() && error.column() < text.len() => Err(Stop::Malformed),
        _ => Err(Stop::NeedsMore),
    }
}

#[test]
fn however_a_list_is_cut_its_readable_items_come_out_and_a_list_that_is_cut_off_fails() {
    let list = r#"{"kind":"List","items":[{"metadata":{"name":7}},{"metadata":{"name":"é\"]"},"status":[-1.5e3,true]}, {"metadata":{"name":"b"}}],"metadata":{"continue":"c"}}"#;
    let decode = |text: &[u8], size: usize| {
        let mut decoder = ListDecoder::default();
        let mut names = Vec::new();
        let mut note = |object: &Object| names.push(object.metadata.name.to_string());
        text.chunks(size).try_for_each(|chunk| decoder.push(chunk, &mut note))?;
        let next = decoder.finish(&mut note)?.r#continue;
        Ok((names, next))
    };
    for size in 1..list.len() {
        assert_eq!(
            decode(list.as_bytes(), size),
            Ok((vec!["é\"]".to_owned(), "b".to_owned()], "c".to_owned())),
            "{size}"
        );
        assert_eq!(decode(&list.as_bytes()[..size], 7), Err(NotAList), "{size}");
    }
}
