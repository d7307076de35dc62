//! What a fold remembers, and its stored form.
//!
//! It covers every copy, also those whose rows the status leaves out, so it is one string:
//! an API server handles that far faster than a list. The form, with numbers in hex and 0 left out:
//!
//! ```text
//! 1;<spec>.<specHash>.<since>.<unstable>;<cluster>.<degraded since>,…;<report><report>…;<resource>=<mark>|…=<mark number>.<run length>,…;…
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use crate::report::{Digest, Report, Resource};

const VERSION: &str = "1";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub(super) schedule: ScheduleMark,
    /// The inputs with which a render was seen to flip; see `WorkloadStatusSynced`.
    pub unstable: u64,
    /// Since when each cluster has been Degraded.
    pub(super) degraded: BTreeMap<u64, Moment>,
    /// By resource, then report.
    pub(super) marks: BTreeMap<(u64, u64), Mark>,
}

/// Milliseconds since the epoch; 0 is none.
pub(super) type Moment = u64;

pub(super) fn moment(time: Timestamp) -> Moment {
    u64::try_from(time.as_millisecond()).unwrap_or(0).max(1)
}

pub(super) fn time_of(moment: Moment) -> Timestamp {
    i64::try_from(moment).ok().and_then(|millis| Timestamp::from_millisecond(millis).ok()).unwrap_or_default()
}

/// The spec for which the scheduler's hash was accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ScheduleMark {
    pub spec: u64,
    pub spec_hash: u64,
    pub since: Moment,
}

/// What is remembered of one copy. Digests are short, and 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Mark {
    /// The spec that the report was last accepted for, and the report's marker then.
    pub spec: u64,
    pub marker: u64,
    /// Since when the report has been awaited.
    pub since: Moment,
    /// A template, and the differing copy that was accepted for it.
    pub template: u64,
    pub copy: u64,
    /// A failure's text, the inputs that it was last seen with, and since when it has outlived its own.
    pub failure: u64,
    pub failed_inputs: u64,
    pub leftover_since: Moment,
    /// The marker of the spec before `spec`.
    pub superseded: u64,
}

impl Mark {
    /// Whether the spec stands, but its report has gone back to the one on the spec before.
    pub fn is_relapse(&self, spec: u64, marker: u64) -> bool {
        (self.spec, self.superseded) == (spec, marker)
    }

    /// Takes `marker` as the report on `spec`.
    pub fn accept(&mut self, spec: u64, marker: u64) {
        if self.is_relapse(spec, marker) {
            self.superseded = 0;
        } else if self.spec != spec && self.marker != marker {
            self.superseded = self.marker;
        }
        (self.spec, self.marker, self.since) = (spec, marker, 0);
    }

    fn fields(&self) -> [u64; 9] {
        [
            self.spec,
            self.marker,
            self.since,
            self.template,
            self.copy,
            self.failure,
            self.failed_inputs,
            self.leftover_since,
            self.superseded,
        ]
    }

    fn from_fields(fields: [u64; 9]) -> Self {
        let [spec, marker, since, template, copy, failure, failed_inputs, leftover_since, superseded] = fields;
        Self { spec, marker, since, template, copy, failure, failed_inputs, leftover_since, superseded }
    }
}

pub(super) fn key_of(report: &Report, resource: &Resource) -> (u64, u64) {
    (resource.sent().key.short(), report.identity.short())
}

impl Ledger {
    /// At most `max_bytes`. If all does not fit, the copies that are being waited for come first.
    pub fn encode(&self, max_bytes: usize) -> String {
        let filters: [fn(&Mark) -> bool; 3] = [|_| true, |mark| mark.since != 0, |_| false];
        let is_empty = *self == Self::default();
        filters
            .into_iter()
            .map(|keep| self.encode_only(keep))
            .find(|text| !is_empty && text.len() <= max_bytes)
            .unwrap_or_default()
    }

    fn encode_only(&self, keep: fn(&Mark) -> bool) -> String {
        let kept = || self.marks.iter().filter(|(_, mark)| keep(mark));
        let reports: BTreeSet<u64> = kept().map(|((_, report), _)| *report).collect();
        let resources: BTreeSet<u64> = kept().map(|((resource, _), _)| *resource).collect();
        let mut sections = vec![
            VERSION.to_owned(),
            numbers(&[self.schedule.spec, self.schedule.spec_hash, self.schedule.since, self.unstable]),
            self.degraded.iter().map(|(cluster, since)| numbers(&[*cluster, *since])).collect::<Vec<_>>().join(","),
            reports.iter().map(|report| format!("{report:0width$x}", width = Digest::SHORT_DIGITS)).collect(),
        ];
        for resource in resources {
            let marks = reports.iter().map(|report| self.marks.get(&(resource, *report)).filter(|mark| keep(mark)));
            sections.push(format!("{resource:x}={}", encode_column(marks)));
        }
        sections.join(";")
    }

    /// Anything that cannot be read is forgotten, which falls back on the hub's write times.
    pub fn decode(text: &str) -> Self {
        Self::try_decode(text).unwrap_or_default()
    }

    fn try_decode(text: &str) -> Option<Self> {
        let mut sections = text.split(';');
        sections.next().filter(|version| *version == VERSION)?;
        let [spec, spec_hash, since, unstable] = parse_numbers(sections.next()?)?;
        let degraded = sections
            .next()?
            .split_terminator(',')
            .map(|entry| parse_numbers(entry).map(|[cluster, since]| (cluster, since)));
        let mut ledger = Self {
            schedule: ScheduleMark { spec, spec_hash, since },
            unstable,
            degraded: degraded.collect::<Option<_>>()?,
            marks: BTreeMap::new(),
        };
        let keys = sections.next()?.as_bytes().chunks(Digest::SHORT_DIGITS);
        let reports: Vec<u64> =
            keys.map(|key| u64::from_str_radix(str::from_utf8(key).ok()?, 16).ok()).collect::<Option<_>>()?;
        for section in sections {
            let [resource, table, runs] = section.splitn(3, '=').collect::<Vec<_>>()[..] else { return None };
            let [resource] = parse_numbers(resource)?;
            let table: Vec<Mark> =
                table.split('|').map(|mark| parse_numbers(mark).map(Mark::from_fields)).collect::<Option<_>>()?;
            let mut reports = reports.iter();
            for run in runs.split(',') {
                let [number, length] = parse_numbers(run)?.map(|number| usize::try_from(number).unwrap_or(usize::MAX));
                let mark = number.checked_sub(1).and_then(|index| table.get(index));
                for report in reports.by_ref().take(length) {
                    ledger.marks.extend(mark.map(|mark| ((resource, *report), *mark)));
                }
            }
        }
        Some(ledger)
    }
}

/// The distinct marks, then runs of their numbers; 0 stands for no mark.
fn encode_column<'a>(marks: impl Iterator<Item = Option<&'a Mark>>) -> String {
    let (mut table, mut known) = (Vec::new(), HashMap::new());
    let mut runs: Vec<[u64; 2]> = Vec::new();
    for mark in marks {
        let number = mark.map_or(0, |mark| {
            *known.entry(mark).or_insert_with(|| {
                table.push(numbers(&mark.fields()));
                table.len() as u64
            })
        });
        match runs.last_mut() {
            Some([last, length]) if *last == number => *length += 1,
            _ => runs.push([number, 1]),
        }
    }
    format!("{}={}", table.join("|"), runs.iter().map(|run| numbers(run)).collect::<Vec<_>>().join(","))
}

fn numbers(values: &[u64]) -> String {
    let digits: Vec<String> =
        values.iter().map(|value| if *value == 0 { String::new() } else { format!("{value:x}") }).collect();
    digits.join(".").trim_end_matches('.').to_owned()
}

fn parse_numbers<const N: usize>(text: &str) -> Option<[u64; N]> {
    let mut values = [0; N];
    for (value, digits) in values.iter_mut().zip(text.split('.')).filter(|(_, digits)| !digits.is_empty()) {
        *value = u64::from_str_radix(digits, 16).ok()?;
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    #[test]
    fn the_stored_form_stays_readable() {
        let text = "1;a.b..c;d.e;000000000100000000020000000003;f=1.2|1.2.3=1.1,.1,2.1";
        let ledger = Ledger::decode(text);
        assert_eq!((ledger.schedule.spec_hash, ledger.unstable, ledger.degraded[&0xd]), (0xb, 0xc, 0xe));
        assert_eq!(
            ledger.marks.iter().map(|(key, mark)| (*key, mark.since)).collect::<Vec<_>>(),
            [((0xf, 1), 0), ((0xf, 3), 3)]
        );
    }

    #[test]
    fn awaited_copies_are_the_last_to_be_dropped() {
        let marks = (1..1000)
            .map(|report| ((1, report), Mark { spec: report, since: u64::from(report == 7), ..Mark::default() }));
        let ledger = Ledger { marks: marks.collect(), ..Ledger::default() };
        assert_eq!(Ledger::decode(&ledger.encode(100)).marks.into_keys().collect::<Vec<_>>(), [(1, 7)]);
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_ledger_survives_being_stored(marks in prop::collection::btree_map((1..4u64, 1..9u64), prop::array::uniform9(0..2u64), 0..20)) {
            let marks = marks.into_iter().map(|(key, fields)| (key, Mark::from_fields(fields))).collect();
            let ledger = Ledger { marks, ..Ledger::default() };
            prop_assert_eq!(Ledger::decode(&ledger.encode(usize::MAX)), ledger);
        }

        #[test]
        fn any_text_decodes_to_something_that_can_be_stored(text in "1;[0-9a-fé.,;=|]{0,60}") {
            let ledger = Ledger::decode(&text);
            prop_assert_eq!(Ledger::decode(&ledger.encode(usize::MAX)), ledger);
        }
    }
}
