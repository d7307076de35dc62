//! The applications, turned round: each cluster, and how every application fares in it.

use std::collections::BTreeMap;

use super::{picture::Picture, state::Engine};
use crate::{
    api::{Text, object::Labels, status::Health},
    fold::Cause,
    report::Verdict,
};

pub struct ClusterPicture<'a> {
    pub name: Text,
    pub labels: Labels,
    /// Why its reports cannot be believed.
    pub outage: Option<Verdict>,
    /// Worst first, each with its health here and the cause of that.
    pub applications: Vec<(&'a Picture, Health, Option<&'a Cause>)>,
}

impl ClusterPicture<'_> {
    pub fn health(&self) -> Health {
        let worst = self.applications.first().map_or(Health::Healthy, |(_, health, _)| *health);
        self.outage.as_ref().map_or(worst, |outage| outage.health.max(worst))
    }

    pub fn healthy(&self) -> usize {
        self.applications.iter().filter(|(_, health, _)| *health == Health::Healthy).count()
    }

    /// What is wrong, in one line.
    pub fn summary(&self) -> String {
        match (&self.outage, self.applications.first()) {
            (Some(outage), _) => outage.message.to_string(),
            (None, Some((picture, _, Some(cause)))) => format!("{}: {cause}", picture.short_name()),
            (None, _) => String::new(),
        }
    }
}

impl Engine {
    /// Every cluster that the hub or an application knows, worst first.
    pub fn clusters<'a>(&self, pictures: impl IntoIterator<Item = &'a Picture>) -> Vec<ClusterPicture<'a>> {
        let empty = |name: &Text| ClusterPicture {
            name: name.clone(),
            labels: Labels::new(),
            outage: None,
            applications: Vec::new(),
        };
        let mut by_name = BTreeMap::new();
        for clusters in self.hubs.iter().map(|hub| hub.clusters()) {
            for (key, cluster) in clusters.all() {
                let known = by_name.entry(key.name.clone()).or_insert_with(|| empty(&key.name));
                known.labels.extend(cluster.labels.clone());
                known.outage = known.outage.take().or(clusters.outage(cluster));
            }
        }
        for picture in pictures {
            let members = picture.clusters.iter().map(|member| (&member.name, member.health, member.cause.as_ref()));
            for (name, health, cause) in members.chain(picture.lost.iter().map(|name| (name, Health::Unknown, None))) {
                by_name.entry(name.clone()).or_insert_with(|| empty(name)).applications.push((picture, health, cause));
            }
        }
        let mut clusters: Vec<ClusterPicture> = by_name.into_values().collect();
        for cluster in &mut clusters {
            cluster.applications.sort_by_key(|(_, health, _)| std::cmp::Reverse(*health));
        }
        clusters.sort_by_cached_key(|cluster| {
            std::cmp::Reverse((cluster.health(), cluster.applications.len() - cluster.healthy()))
        });
        clusters
    }
}
