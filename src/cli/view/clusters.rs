//! The fleet by cluster.

use serde_json::{Value, json};

use super::layout::{MAX_CAUSE_BYTES, Style, symbol, table, wrap};
use crate::{
    api::status::Health,
    engine::{ClusterPicture, Life, Placed},
    report::printable,
};

pub fn cluster_table(clusters: &[ClusterPicture], style: Style) -> String {
    if clusters.is_empty() {
        return "No cluster.\n".to_owned();
    }
    let row = |cluster: &ClusterPicture| {
        vec![
            cluster.label(),
            match cluster.life {
                Life::Alive => "yes",
                Life::Down(_) => "no",
                Life::Unknown => "unknown",
            }
            .to_owned(),
            format!("{}/{}", cluster.healthy(), cluster.applications.len()),
            cluster.health().to_string(),
            printable(&cluster.summary(), if style.is_wide { usize::MAX } else { MAX_CAUSE_BYTES }),
        ]
    };
    table(&["CLUSTER", "ALIVE", "HEALTHY", "HEALTH", "WORST"], clusters.iter().map(row).collect(), style)
}

pub fn cluster_detail(cluster: &ClusterPicture, style: Style) -> String {
    let health = cluster.health();
    let mut text = format!("Cluster {}: {}\n", printable(&cluster.label(), 320), style.paint(health, health.as_str()));
    text += &format!("{}/{} applications healthy\n", cluster.healthy(), cluster.applications.len());
    if let Some(outage) = cluster.outage() {
        text += &wrap(&format!("{}: {}", outage.reason, outage.message), "! ", "  ", style.width);
    }
    for Placed { picture, health, cause } in &cluster.applications {
        if *health == Health::Healthy && !style.is_wide {
            continue;
        }
        let mark = style.paint(*health, &format!("{} {health}", symbol(*health)));
        text += &format!("\n{mark}  {}\n", picture.command_arguments());
        if let Some(cause) = cause.filter(|cause| Some(&cause.verdict) != cluster.outage()) {
            text += &wrap(&format!("{}: {}", cause.verdict.reason, cause.in_full()), "    ", "    ", style.width);
        }
    }
    text
}

pub fn cluster_data(cluster: &ClusterPicture) -> Value {
    let applications = cluster.applications.iter().map(|Placed { picture, health, cause }| {
        let mut entry = json!(picture.id);
        entry["health"] = json!(health);
        if let Some(cause) = cause {
            entry["reason"] = json!(cause.verdict.reason);
            entry["message"] = json!(cause.in_full());
        }
        entry
    });
    let is_alive = match cluster.life {
        Life::Alive => Some(true),
        Life::Down(_) => Some(false),
        Life::Unknown => None,
    };
    let mut data = json!({
        "name": cluster.name,
        "hub": cluster.hub.map(|hub| hub.0),
        "alive": is_alive,
        "health": cluster.health(),
        "applications": applications.collect::<Value>(),
    });
    if let Some(outage) = cluster.outage() {
        data["reason"] = json!(outage.reason);
        data["message"] = json!(outage.message);
    }
    data
}
