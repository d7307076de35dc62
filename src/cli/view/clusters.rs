//! The fleet by cluster.

use serde_json::{Value, json};

use super::layout::{Style, symbol, table, wrap};
use crate::{api::status::Health, engine::ClusterPicture, report::printable};

const MAX_CAUSE_BYTES: usize = 100;

pub fn cluster_table(clusters: &[ClusterPicture], style: Style) -> String {
    if clusters.is_empty() {
        return "No cluster.\n".to_owned();
    }
    let row = |cluster: &ClusterPicture| {
        vec![
            cluster.name.to_string(),
            if cluster.outage.is_some() { "no" } else { "yes" }.to_owned(),
            format!("{}/{}", cluster.healthy(), cluster.applications.len()),
            cluster.health().to_string(),
            printable(&cluster.summary(), if style.is_wide { 1024 } else { MAX_CAUSE_BYTES }),
        ]
    };
    table(&["CLUSTER", "ALIVE", "HEALTHY", "HEALTH", "WORST"], clusters.iter().map(row).collect(), style)
}

pub fn cluster_detail(cluster: &ClusterPicture, style: Style) -> String {
    let health = cluster.health();
    let mut text = format!("Cluster {}: {}\n", printable(&cluster.name, 253), style.paint(health, health.as_str()));
    text += &format!("{}/{} applications healthy\n", cluster.healthy(), cluster.applications.len());
    if let Some(outage) = &cluster.outage {
        text += &wrap(&format!("{}: {}", outage.reason, outage.message), "! ", "  ", style.width);
    }
    for (picture, health, cause) in
        cluster.applications.iter().filter(|(_, health, _)| *health != Health::Healthy || style.is_wide)
    {
        let mark = style.paint(*health, &format!("{} {health}", symbol(*health)));
        text += &format!("\n{mark}  {}\n", picture.command_arguments());
        if let (Some(cause), None) = (cause, &cluster.outage) {
            text += &wrap(&format!("{}: {cause}", cause.verdict.reason), "    ", "    ", style.width);
        }
    }
    text
}

pub fn cluster_data(cluster: &ClusterPicture) -> Value {
    let applications = cluster.applications.iter().map(|(picture, health, cause)| {
        let mut entry = json!(picture.id);
        entry["health"] = json!(health);
        if let Some(cause) = cause {
            entry["reason"] = json!(cause.verdict.reason);
            entry["message"] = json!(cause.to_string());
        }
        entry
    });
    let mut data = json!({
        "name": cluster.name,
        "alive": cluster.outage.is_none(),
        "health": cluster.health(),
        "applications": applications.collect::<Value>(),
    });
    if let Some(outage) = &cluster.outage {
        data["reason"] = json!(outage.reason);
        data["message"] = json!(outage.message);
    }
    data
}
