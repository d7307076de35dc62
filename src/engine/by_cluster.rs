//! The applications, turned round: each cluster, and how every application fares in it.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    kinds::{HubId, Role},
    picture::Picture,
    state::Engine,
};
use crate::{
    api::{
        Text,
        object::Labels,
        status::{Health, ResourceId},
    },
    fold::Cause,
    report::Verdict,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Life {
    Alive,
    /// With why its reports cannot be believed.
    Down(Verdict),
    /// The hub has no object for it, or we cannot see that object.
    Unknown,
}

/// A cluster that a hub has an object for.
pub struct KnownCluster {
    pub hub: HubId,
    pub name: Text,
    pub object: Option<ResourceId>,
    pub labels: Labels,
    pub life: Life,
}

pub struct ClusterPicture<'a> {
    /// `None` if only a stored status names the cluster, and that does not show its hub.
    pub hub: Option<HubId>,
    pub name: Text,
    /// Another hub has a cluster of this name.
    pub has_namesake: bool,
    /// The hub's object for it.
    pub object: Option<ResourceId>,
    pub labels: Labels,
    pub life: Life,
    /// Worst first.
    pub applications: Vec<Placed<'a>>,
}

/// One application in one cluster.
pub struct Placed<'a> {
    pub picture: &'a Picture,
    pub health: Health,
    pub cause: Option<&'a Cause>,
}

impl ClusterPicture<'_> {
    fn new(hub: Option<HubId>, name: &Text) -> Self {
        Self {
            hub,
            name: name.clone(),
            has_namesake: false,
            object: None,
            labels: Labels::new(),
            life: Life::Unknown,
            applications: Vec::new(),
        }
    }

    /// Its name, with its hub where that is needed to tell it from another.
    pub fn label(&self) -> String {
        match self.hub {
            Some(HubId(hub)) if self.has_namesake => format!("{} ({hub})", self.name),
            Some(_) | None => self.name.to_string(),
        }
    }

    pub fn outage(&self) -> Option<&Verdict> {
        match &self.life {
            Life::Down(outage) => Some(outage),
            Life::Alive | Life::Unknown => None,
        }
    }

    pub fn health(&self) -> Health {
        let worst = self.applications.first().map_or(Health::Healthy, |placed| placed.health);
        self.outage().map_or(worst, |outage| outage.health.max(worst))
    }

    pub fn healthy(&self) -> usize {
        self.applications.iter().filter(|placed| placed.health == Health::Healthy).count()
    }

    /// What is wrong, in one line.
    pub fn summary(&self) -> String {
        match (self.outage(), self.applications.first()) {
            (Some(outage), _) => outage.message.to_string(),
            (None, Some(Placed { picture, cause: Some(cause), .. })) => {
                format!("{}: {}", picture.short_name(), cause.in_full())
            }
            (None, _) => String::new(),
        }
    }
}

impl Engine {
    pub fn known_clusters(&self) -> Vec<KnownCluster> {
        let mut known = Vec::new();
        for hub in self.hubs.iter() {
            let kind = hub.info().kind_for(Role::Cluster);
            let is_seen = kind.is_some_and(|kind| self.watch_states.has(kind));
            for (key, cluster) in hub.clusters().all() {
                let life = match hub.clusters().outage(cluster) {
                    Some(outage) => Life::Down(outage),
                    None if is_seen => Life::Alive,
                    None => Life::Unknown,
                };
                let names = kind.map(|kind| kind.names);
                known.push(KnownCluster {
                    hub: hub.info().hub_of_clusters(),
                    name: key.name.clone(),
                    object: names
                        .map(|names| ResourceId::new(&names.api_version(), names.kind, &key.namespace, &key.name)),
                    labels: cluster.labels.clone(),
                    life,
                });
            }
        }
        known
    }
}

/// Every cluster that a hub or an application knows, worst first.
pub fn by_cluster<'a>(
    known: &[KnownCluster],
    pictures: impl IntoIterator<Item = &'a Picture>,
) -> Vec<ClusterPicture<'a>> {
    let mut all = BTreeMap::new();
    for KnownCluster { hub, name, object, labels, life } in known {
        let cluster = all.entry((name.clone(), Some(*hub))).or_insert_with(|| ClusterPicture::new(Some(*hub), name));
        cluster.object = cluster.object.take().or(object.clone());
        cluster.labels.extend(labels.clone());
        if cluster.outage().is_none() && *life != Life::Unknown {
            cluster.life = life.clone();
        }
    }
    for picture in pictures {
        let hub = picture.hub_of_clusters();
        for member in &picture.clusters {
            let name = &member.name;
            let cluster = all.entry((name.clone(), hub)).or_insert_with(|| ClusterPicture::new(hub, name));
            if let Some(outage) = member.outage()
                && cluster.outage().is_none()
            {
                cluster.life = Life::Down(outage.clone());
            }
            let health = picture.believed(member.health);
            cluster.applications.push(Placed { picture, health, cause: member.cause.as_ref() });
        }
        for name in &picture.lost {
            let cluster = all.entry((name.clone(), hub)).or_insert_with(|| ClusterPicture::new(hub, name));
            cluster.applications.push(Placed { picture, health: Health::Unknown, cause: None });
        }
    }
    let mut clusters: Vec<ClusterPicture> = all.into_values().collect();
    for namesakes in clusters.chunk_by_mut(|a, b| a.name == b.name) {
        let has_namesake = namesakes.len() > 1;
        for cluster in namesakes {
            cluster.has_namesake = has_namesake;
            cluster.applications.sort_by_key(|placed| Reverse(placed.health));
        }
    }
    clusters.sort_by_cached_key(|cluster| Reverse((cluster.health(), cluster.applications.len() - cluster.healthy())));
    clusters
}
