//! The ledger's stored form.
//!
//! It covers every copy, also those whose rows the status leaves out, so it is one string: an API server handles
//! that far faster than a list. Numbers are in hex, times in milliseconds, and an absent value is left empty:
//!
//! ```text
//! 1;<header>;<cluster>.<degraded since>,…;<report><report>…;<resource>=<mark>|…=<mark number>.<run length>,…;…
//! ```
//!
//! The header and a mark are numbers joined by dots. A later release may append numbers, and never moves one.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use super::marks::{
    Accepted, Confirmed, Failure, Freshness, Ledger, Mark, MarkKey, Progress, Proofs, ReleaseMark, Render, Rollout,
    ScheduleMark, Sending, Served,
};
use crate::report::ShortDigest;

const VERSION: &str = "1";
/// Runs let a short text stand for very many marks, and anyone who may write the status can write one.
const MAX_MARKS: usize = 500_000;

impl Ledger {
    /// At most `max_bytes`. If all does not fit, the copies that are being waited for come first.
    pub fn encode(&self, max_bytes: usize) -> String {
        if *self == Self::default() {
            return String::new();
        }
        let selections: [fn(&Mark) -> bool; 3] = [|_| true, |mark| mark.freshness.awaited_since().is_some(), |_| false];
        let mut texts = selections.into_iter().map(|keep| self.encode_only(keep));
        let header_alone = || format!("{VERSION};{};;", join(&self.header()));
        texts.find(|text| text.len() <= max_bytes).unwrap_or_else(header_alone)
    }

    fn encode_only(&self, keep: fn(&Mark) -> bool) -> String {
        let kept: Vec<(&MarkKey, &Arc<Mark>)> = self.marks.iter().filter(|(_, mark)| keep(mark)).collect();
        let reports: BTreeSet<ShortDigest> = kept.iter().map(|(key, _)| key.report).collect();
        let positions: HashMap<ShortDigest, u64> = reports.iter().copied().zip(0..).collect();
        let degraded = self.degraded.iter().map(|(cluster, since)| join(&[cluster.get(), of_time(Some(*since))]));
        let mut sections = vec![
            VERSION.to_owned(),
            join(&self.header()),
            degraded.collect::<Vec<_>>().join(","),
            reports.iter().map(ToString::to_string).collect(),
        ];
        for column in kept.chunk_by(|(a, _), (b, _)| a.resource == b.resource) {
            let marks = column.iter().map(|(key, mark)| (positions[&key.report], mark.as_ref()));
            sections.push(format!("{:x}={}", column[0].0.resource.get(), encode_column(marks, reports.len() as u64)));
        }
        sections.join(";")
    }

    /// Anything that cannot be read is forgotten, which falls back on the hub's write times.
    pub fn decode(text: &str) -> Self {
        Self::try_decode(text).unwrap_or_default()
    }

    fn try_decode(text: &str) -> Option<Self> {
        let mut sections = text.split(';');
        if sections.next()? != VERSION {
            return None;
        }
        let mut ledger = Self::from_header(split(sections.next()?)?);
        for entry in sections.next()?.split_terminator(',') {
            let [cluster, since] = split(entry)?;
            ledger.degraded.insert(ShortDigest::new(cluster)?, to_time(since)?);
        }
        let mut reports = Vec::new();
        for digits in sections.next()?.as_bytes().chunks(ShortDigest::DIGITS) {
            let [report] = split(str::from_utf8(digits).ok()?)?;
            reports.push(ShortDigest::new(report)?);
        }
        let mut resources = HashSet::new();
        for column in sections {
            // With a column repeated, a small ledger could take for ever.
            if !resources.insert(split::<1>(column.split('=').next()?)?) {
                return None;
            }
            decode_column(column, &reports, &mut ledger.marks)?;
        }
        Some(ledger)
    }

    /// The fourth number is no longer used.
    fn header(&self) -> [u64; 10] {
        let ScheduleMark { spec, marker, awaited_since } = self.schedule;
        let ReleaseMark { id, target, content, started_at, healthy_since, ready_at } = self.release;
        [
            of_digest(spec),
            marker,
            of_time(awaited_since),
            0,
            of_digest(id),
            of_time(started_at),
            of_time(healthy_since),
            of_time(ready_at),
            of_digest(target),
            of_digest(content),
        ]
    }

    fn from_header(numbers: [u64; 10]) -> Self {
        let [spec, marker, awaited_since, _, id, started_at, healthy_since, ready_at, target, content] = numbers;
        Self {
            schedule: ScheduleMark { spec: ShortDigest::new(spec), marker, awaited_since: to_time(awaited_since) },
            release: ReleaseMark {
                id: ShortDigest::new(id),
                target: ShortDigest::new(target),
                content: ShortDigest::new(content),
                started_at: to_time(started_at),
                healthy_since: to_time(healthy_since),
                ready_at: to_time(ready_at),
            },
            ..Self::default()
        }
    }
}

const MARK_NUMBERS: usize = 23;

impl Mark {
    fn numbers(&self) -> [u64; MARK_NUMBERS] {
        let asked = match self.render {
            Render::Accepted { asked, .. } => Some(asked),
            Render::Unseen | Render::First { .. } => None,
        };
        let [text, inputs, outlived_since] = match self.failure {
            Failure::None => [0; 3],
            Failure::Current { text, inputs } => [text.get(), inputs.get(), 0],
            Failure::Outlived { text, inputs, since } => [text.get(), inputs.get(), of_time(Some(since))],
        };
        let [counters, counters_since] = match self.progress {
            Progress::Timed { counters, since, .. } => [counters.get(), of_time(Some(since))],
            Progress::Unseen | Progress::Ran { .. } => [0; 2],
        };
        [
            of_digest(self.freshness.spec()),
            of_digest(self.freshness.marker()),
            of_time(self.freshness.awaited_since()),
            of_digest(asked),
            of_digest(self.render.copy()),
            text,
            inputs,
            outlived_since,
            of_digest(self.freshness.accepted().and_then(|accepted| accepted.superseded)),
            of_digest(self.progress.ran_at()),
            counters,
            counters_since,
            of_digest(self.proofs.sending.map(|sending| sending.copy)),
            self.proofs.highest,
            of_digest(self.proofs.rollout.map(|rollout| rollout.pods)),
            of_digest(self.proofs.rollout.map(|rollout| rollout.name)),
            of_digest(self.proofs.served.map(|served| served.shape)),
            self.proofs.served.map_or(0, |served| served.replicas),
            of_time(self.proofs.sending.and_then(|sending| sending.sent_at)),
            of_digest(self.proofs.confirmed.map(|confirmed| confirmed.copy)),
            of_digest(self.proofs.confirmed.map(|confirmed| confirmed.report)),
            self.proofs.sending.map_or(0, |sending| sending.generation),
            of_time(self.proofs.sending.and_then(|sending| sending.heard_at)),
        ]
    }

    fn from_numbers(numbers: [u64; MARK_NUMBERS]) -> Self {
        let digest = |position: usize| ShortDigest::new(numbers[position]);
        let time = |position: usize| to_time(numbers[position]);
        let accepted = |spec, marker| Accepted { spec, marker, superseded: digest(8) };
        let freshness = match (digest(0), digest(1), time(2)) {
            (None, None, _) => Freshness::Unseen,
            (None, Some(marker), _) => Freshness::Undated { marker },
            (Some(spec), None, awaited_since) => Freshness::Silent { spec, awaited_since },
            (Some(spec), Some(marker), None) => Freshness::Accepted(accepted(spec, marker)),
            (Some(spec), Some(marker), Some(since)) => Freshness::Awaited { accepted: accepted(spec, marker), since },
        };
        let render = match (digest(3), digest(4)) {
            (_, None) => Render::Unseen,
            (None, Some(copy)) => Render::First { copy },
            (Some(asked), Some(copy)) => Render::Accepted { asked, copy },
        };
        let failure = match (digest(5), digest(6), time(7)) {
            (Some(text), Some(inputs), None) => Failure::Current { text, inputs },
            (Some(text), Some(inputs), Some(since)) => Failure::Outlived { text, inputs, since },
            _ => Failure::None,
        };
        let progress = match (digest(9), digest(10), time(11)) {
            (ran_at, Some(counters), Some(since)) => Progress::Timed { ran_at, counters, since },
            (Some(spec), ..) => Progress::Ran { spec },
            _ => Progress::Unseen,
        };
        let proofs = Proofs {
            sending: digest(12).map(|copy| Sending {
                copy,
                generation: numbers[21],
                sent_at: time(18),
                heard_at: time(22),
            }),
            highest: numbers[13],
            confirmed: digest(19).zip(digest(20)).map(|(copy, report)| Confirmed { copy, report }),
            rollout: digest(14).zip(digest(15)).map(|(pods, name)| Rollout { pods, name }),
            served: digest(16).map(|shape| Served { shape, replicas: numbers[17] }),
        };
        Self { freshness, render, failure, progress, proofs }
    }
}

/// One resource's distinct marks, then runs of their numbers in the order of the reports. 0 stands for no mark.
/// Each mark comes with the position of its report.
fn encode_column<'a>(marks: impl Iterator<Item = (u64, &'a Mark)>, reports: u64) -> String {
    let mut table = Vec::new();
    let mut numbers = HashMap::new();
    let mut runs: Vec<[u64; 2]> = Vec::new();
    let mut next: u64 = 0;
    for (position, mark) in marks {
        if position > next {
            runs.push([0, position - next]);
        }
        next = position + 1;
        let number = *numbers.entry(mark).or_insert_with(|| {
            table.push(join(&mark.numbers()));
            table.len() as u64
        });
        match runs.last_mut() {
            Some([last, length]) if *last == number => *length += 1,
            _ => runs.push([number, 1]),
        }
    }
    if reports > next {
        runs.push([0, reports - next]);
    }
    format!("{}={}", table.join("|"), runs.iter().map(|run| join(run)).collect::<Vec<_>>().join(","))
}

fn decode_column(column: &str, mut reports: &[ShortDigest], marks: &mut BTreeMap<MarkKey, Arc<Mark>>) -> Option<()> {
    let [resource, table, runs] = column.splitn(3, '=').collect::<Vec<_>>()[..] else { return None };
    let [resource] = split(resource)?;
    let resource = ShortDigest::new(resource)?;
    let table: Vec<Arc<Mark>> =
        table.split('|').map(|mark| Some(Mark::from_numbers(split(mark)?).into())).collect::<Option<_>>()?;

    for run in runs.split(',') {
        let [number, length] = split(run)?.map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        let (covered, rest) = reports.split_at(length.min(reports.len()));
        reports = rest;
        if let Some(mark) = number.checked_sub(1).and_then(|index| table.get(index)) {
            marks.extend(covered.iter().map(|&report| (MarkKey { resource, report }, mark.clone())));
        }
        if marks.len() > MAX_MARKS {
            return None;
        }
    }
    Some(())
}

fn of_digest(digest: Option<ShortDigest>) -> u64 {
    digest.map_or(0, ShortDigest::get)
}

fn of_time(time: Option<Timestamp>) -> u64 {
    time.map_or(0, |time| time.as_millisecond().max(1).unsigned_abs())
}

fn to_time(milliseconds: u64) -> Option<Timestamp> {
    if milliseconds == 0 {
        return None;
    }
    Timestamp::from_millisecond(milliseconds.try_into().ok()?).ok()
}

fn join(numbers: &[u64]) -> String {
    let digits = numbers.iter().map(|number| if *number == 0 { String::new() } else { format!("{number:x}") });
    digits.collect::<Vec<_>>().join(".").trim_end_matches('.').to_owned()
}

fn split<const N: usize>(text: &str) -> Option<[u64; N]> {
    let mut numbers = [0; N];
    for (number, digits) in numbers.iter_mut().zip(text.split('.')) {
        if !digits.is_empty() {
            *number = u64::from_str_radix(digits, 16).ok()?;
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    fn key(resource: u64, report: u64) -> MarkKey {
        MarkKey { resource: ShortDigest::new(resource).unwrap(), report: ShortDigest::new(report).unwrap() }
    }

    #[test]
    fn the_stored_form_stays_readable() {
        let text = "1;a.b..c;d.e;000000000100000000020000000003;f=1.2|1.2.3=1.1,.1,2.1";
        let ledger = Ledger::decode(text);
        assert_eq!(ledger.schedule.marker, 0xb);
        assert_eq!(ledger.degraded[&ShortDigest::new(0xd).unwrap()].as_millisecond(), 0xe);
        assert_eq!(
            ledger.marks.iter().map(|(key, mark)| (*key, mark.freshness.awaited_since())).collect::<Vec<_>>(),
            [(key(0xf, 1), None), (key(0xf, 3), to_time(3))]
        );
    }

    #[test]
    fn a_ledger_that_repeats_a_resource_is_not_read() {
        assert_eq!(Ledger::decode("1;;;0000000001;f=1=1.1").marks.len(), 1);
        assert_eq!(Ledger::decode("1;;;0000000001;f=1=1.1;0f=1=1.1"), Ledger::default());
    }

    #[test]
    fn awaited_copies_are_the_last_to_be_dropped() {
        let mark = |report| Mark {
            freshness: Freshness::Silent {
                spec: ShortDigest::new(report).unwrap(),
                awaited_since: to_time(u64::from(report == 7)),
            },
            ..Mark::default()
        };
        let ledger = Ledger {
            marks: (1..1000).map(|report| (key(1, report), mark(report).into())).collect(),
            ..Ledger::default()
        };
        assert_eq!(Ledger::decode(&ledger.encode(100)).marks.into_keys().collect::<Vec<_>>(), [key(1, 7)]);
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_ledger_survives_being_stored(marks in prop::collection::btree_map((1..4u64, 1..9u64), prop::array::uniform(0..2u64), 0..20)) {
            let marks = marks.into_iter().map(|((resource, report), numbers)| (key(resource, report), Mark::from_numbers(numbers).into()));
            let ledger = Ledger { marks: marks.collect(), ..Ledger::default() };
            prop_assert_eq!(Ledger::decode(&ledger.encode(usize::MAX)), ledger);
        }

        #[test]
        fn any_text_decodes_to_something_that_can_be_stored(text in "1;[0-9a-fé.,;=|]{0,60}") {
            let ledger = Ledger::decode(&text);
            prop_assert_eq!(Ledger::decode(&ledger.encode(usize::MAX)), ledger);
        }
    }
}
