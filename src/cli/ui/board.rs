//! What the views are drawn from: the last picture of everything, and how far that can be believed.

use std::collections::{BTreeMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{HubError, Text},
    cli::{next::Commands, overview::Entry},
    engine::{ClusterPicture, KnownCluster, Life, Picture, Target, by_cluster},
};

/// A hub that has not answered for this long counts as silent, though no call has failed yet.
const SILENT_AFTER: SignedDuration = SignedDuration::from_secs(8);
const MAX_DELETIONS: usize = 1000;

pub struct Board {
    pub origin: Origin,
    pub pictures: BTreeMap<Target, Picture>,
    pub known_clusters: Vec<KnownCluster>,
    /// The only one that is read; `None` for all.
    pub namespace: Option<String>,
    /// The kinds that we have never been allowed to list.
    pub forbidden: Vec<String>,
    pub is_no_hub: bool,
    /// `None` for saved objects, which have no hub to run a command against.
    pub commands: Option<Commands>,
    /// When the pictures were last brought up to date.
    refreshed_at: Timestamp,
    /// Set while some kind cannot be followed.
    lapse: Option<Staleness>,
    heard_at: Timestamp,
    /// Why the last probe failed.
    silence: Option<HubError>,
    /// Oldest first.
    deletions: VecDeque<Deletion>,
}

/// An object that we saw go.
struct Deletion {
    namespace: Text,
    short_name: String,
    seen_at: Timestamp,
}

pub enum Origin {
    Loading,
    /// Nothing could be read.
    Failed(HubError),
    Folded,
    /// The caller may read only the statuses that the controller has stored.
    Stored,
    Saved(Timestamp),
}

#[derive(Clone)]
pub struct Staleness {
    pub cause: String,
    /// The last time at which everything was known to be current.
    pub since: Timestamp,
}

/// What one look at the hub has shown of one object.
pub enum News {
    Changed(Box<Picture>),
    Unchanged,
    /// With a picture from old data, for when there is no earlier one.
    Unseen(Option<Box<Picture>>),
    /// It exists, but has become a part of another.
    Unlisted,
    Deleted,
}

impl Board {
    pub fn new(origin: Origin, commands: Option<Commands>, now: Timestamp) -> Self {
        Self {
            origin,
            pictures: BTreeMap::new(),
            known_clusters: Vec::new(),
            namespace: None,
            forbidden: Vec::new(),
            is_no_hub: false,
            commands,
            refreshed_at: now,
            lapse: None,
            heard_at: now,
            silence: None,
            deletions: VecDeque::new(),
        }
    }

    /// Takes in one look at the hub. `lapse` says why that look was not whole.
    pub fn refresh(&mut self, all_news: Vec<(Target, News)>, lapse: Option<String>, now: Timestamp) {
        for (target, news) in all_news {
            let known = self.pictures.remove(&target);
            let picture = match news {
                News::Changed(picture) => Some(*picture),
                News::Unchanged => known.map(|picture| Picture { old_since: None, ..picture }),
                News::Unseen(fallback) => {
                    let last = known.or(fallback.map(|picture| *picture));
                    last.map(|picture| Picture { old_since: picture.old_since.or(Some(self.refreshed_at)), ..picture })
                }
                News::Unlisted => None,
                News::Deleted => {
                    if let Some(gone) = known {
                        let short_name = gone.short_name();
                        self.deletions.push_back(Deletion { namespace: gone.id.namespace, short_name, seen_at: now });
                    }
                    None
                }
            };
            self.pictures.extend(picture.map(|picture| (target, picture)));
        }
        self.deletions.drain(..self.deletions.len().saturating_sub(MAX_DELETIONS));
        let since = self.lapse.as_ref().map_or(self.refreshed_at, |lapse| lapse.since);
        self.lapse = lapse.map(|cause| Staleness { cause, since });
        self.refreshed_at = now;
    }

    pub fn note_probe(&mut self, result: Result<(), HubError>, now: Timestamp) {
        self.silence = result.err();
        if self.silence.is_none() {
            self.heard_at = now;
        }
    }

    pub fn silence(&self, now: Timestamp) -> Option<Staleness> {
        if matches!(self.origin, Origin::Saved(_)) {
            return None;
        }
        let since = match self.origin {
            // A list can hang while the probe is answered.
            Origin::Stored => self.heard_at.min(self.refreshed_at),
            Origin::Loading | Origin::Failed(_) | Origin::Folded | Origin::Saved(_) => self.heard_at,
        };
        let cause = match &self.silence {
            Some(error) => error.to_string(),
            None if now.duration_since(since) > SILENT_AFTER => "the hub does not answer".to_owned(),
            None => return None,
        };
        Some(Staleness { cause, since })
    }

    /// While the hub is silent, everything is old. The next refresh undoes that.
    pub fn age(&mut self, now: Timestamp) {
        let Some(Staleness { since, .. }) = self.silence(now) else { return };
        for picture in self.pictures.values_mut() {
            picture.old_since = Some(picture.old_since.map_or(since, |known| known.min(since)));
        }
        for cluster in self.known_clusters.iter_mut().filter(|cluster| cluster.life == Life::Alive) {
            cluster.life = Life::Unknown;
        }
    }

    /// `None` if everything that we may read is current.
    pub fn staleness(&self, now: Timestamp) -> Option<Staleness> {
        let oldest = self.pictures.values().filter_map(|picture| picture.old_since).min();
        let catching_up = oldest.map(|since| Staleness { cause: "the hub is being read again".to_owned(), since });
        let staleness = self.silence(now).or(self.lapse.clone()).or(catching_up)?;
        Some(Staleness { since: oldest.map_or(staleness.since, |oldest| oldest.min(staleness.since)), ..staleness })
    }

    pub fn deleted_at(&self, namespace: &str, name: &str) -> Option<Timestamp> {
        let latest = self.deletions.iter().rfind(|gone| *gone.namespace == *namespace && gone.short_name == name)?;
        Some(latest.seen_at)
    }

    /// Gates are left out, so that each application counts once.
    pub fn clusters<'a>(&self, entries: &[Entry<'a>]) -> Vec<ClusterPicture<'a>> {
        by_cluster(&self.known_clusters, entries.iter().map(|entry| entry.picture))
    }
}
