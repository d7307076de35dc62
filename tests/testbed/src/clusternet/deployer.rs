//! The scheduler, which binds clusters, and the deployer, which renders a Description for each.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    Api,
    objects::{self, feed, items, merged, path_of, text},
};

#[derive(Default)]
pub struct Deployer {
    pub copies_status: bool,

    /// By Subscription: what has set off its last render.
    triggers: HashMap<String, Value>,
}

impl Deployer {
    /// `clusters` says of each whether the hub takes it to be alive.
    pub fn reconcile(
        &mut self,
        api: &Api,
        subscription: &Value,
        clusters: &[(&str, bool)],
        manifests: &[Value],
        overrides: &[Value],
        descriptions: &[Value],
    ) {
        let uid = text(&subscription["metadata"]["uid"]);
        let feeds = items(&subscription["spec"]["feeds"]);
        let manifests: Vec<&Value> = feeds
            .iter()
            .filter_map(|wanted| manifests.iter().find(|manifest| feed(&manifest["template"]) == *wanted))
            .collect();
        let is_divided = subscription["spec"]["schedulingStrategy"] == "Dividing";
        // Only Replication drops a dead cluster. It is bound again a moment after its next heartbeat.
        let bound: Vec<&str> =
            clusters.iter().filter(|(_, is_alive)| *is_alive || is_divided).map(|(name, _)| *name).collect();
        let share = |template: &Value, position: usize| {
            let total = template["spec"]["replicas"].as_u64().filter(|_| is_divided)?;
            let count = bound.len() as u64;
            Some(total / count + u64::from((position as u64) < total % count))
        };
        let mut binding = objects::binding(&bound, subscription["metadata"]["generation"].as_i64().unwrap_or(0));
        for template in manifests.iter().map(|manifest| &manifest["template"]).filter(|_| is_divided) {
            let key = ["apiVersion", "kind", "namespace", "name"]
                .map(|part| text(&feed(template)[part]).to_owned())
                .join("/");
            binding["replicas"][key] = (0..bound.len()).filter_map(|position| share(template, position)).collect();
        }
        if merged(subscription["status"].clone(), binding.clone()) != subscription["status"] {
            api.as_manager("clusternet-scheduler").call(
                "PATCH",
                &format!("{}/status", path_of(subscription)),
                &json!({"status": binding}),
            );
        }

        // Any write to a template sets off a render, and a render applies every override, staged or not.
        let immediate = overrides.iter().filter(|rule| rule["spec"]["overridePolicy"] == "ApplyNow");
        let versions: Vec<&Value> =
            manifests.iter().copied().chain(immediate).map(|object| &object["metadata"]["generation"]).collect();
        let trigger = json!([binding, versions]);
        if manifests.len() < feeds.len() || self.triggers.get(uid) == Some(&trigger) {
            return;
        }

        let api = api.as_manager("clusternet-controller-manager");
        let mut is_done = true;
        for (position, cluster) in bound.iter().enumerate() {
            // The Base is rendered before the override that carries the cluster's share exists.
            let is_first = !descriptions
                .iter()
                .any(|known| path_of(known) == path_of(&objects::description(subscription, cluster, &[])));
            let share = |manifest: &Value| share(&manifest["template"], position).filter(|_| !is_first);
            let copies: Vec<Value> =
                manifests.iter().map(|manifest| self.render(manifest, cluster, overrides, share(manifest))).collect();
            is_done &= !(is_first && is_divided);
            let description = objects::description(subscription, cluster, &copies);
            let (mut code, _) = api.call("PATCH", &path_of(&description), &json!({"spec": description["spec"]}));
            if code == 404 {
                (code, _) = api.call(
                    "POST",
                    &format!("/apis/{}/namespaces/{cluster}/descriptions", objects::APPS),
                    &description,
                );
            }
            is_done &= (200..300).contains(&code);
        }
        let own = descriptions
            .iter()
            .filter(|description| description["metadata"]["labels"]["apps.clusternet.io/subs.uid"] == uid);
        for unbound in own.filter(|description| !bound.contains(&text(&description["metadata"]["namespace"]))) {
            is_done &= api.call("DELETE", &path_of(unbound), &Value::Null).0 == 200;
        }
        if is_done {
            self.triggers.insert(uid.to_owned(), trigger);
        }
    }

    fn render(&self, manifest: &Value, cluster: &str, overrides: &[Value], share: Option<u64>) -> Value {
        let template = &manifest["template"];
        let rules: Vec<&Value> = overrides
            .iter()
            .filter(|rule| rule["metadata"]["namespace"] == cluster && rule["spec"]["feed"] == feed(template))
            .collect();

        let patches = rules
            .iter()
            .flat_map(|rule| items(&rule["spec"]["overrides"]))
            .filter_map(|patch| serde_json::from_str(text(&patch["value"])).ok());
        let last = if self.copies_status {
            json!({"metadata": {"generation": manifest["metadata"]["generation"]}})
        } else {
            json!({"status": null})
        };
        patches
            .chain(share.map(|share| json!({"spec": {"replicas": share}})))
            .chain([last])
            .fold(template.clone(), merged)
    }
}
