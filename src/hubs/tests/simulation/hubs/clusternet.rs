//! Manifests, rendered into one Description for each cluster. Its report names no spec.

use serde_json::json;

use super::*;
use crate::fixtures::*;

#[derive(Default)]
struct Clusternet {
    is_divided: bool,
    subscription: Value,
    edited: Objects,
    scheduled: Objects,
}

pub fn new(is_divided: bool) -> Box<dyn Model> {
    Box::new(Clusternet { is_divided, ..Clusternet::default() })
}

impl Model for Clusternet {
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value {
        let mut shop = merged(subscription("shop", &objects.both()), json!({"status": binding(&CLUSTERS, 1)}));
        shop["metadata"]["annotations"] = json!({});
        if self.is_divided {
            shop["spec"]["schedulingStrategy"] = json!("Dividing");
            shop["status"]["replicas"] = json!({"apps/v1/Deployment/shop/web": SHARES});
        }
        store.merge("kubectl", shop.clone());
        self.subscription = store.get(&shop).clone();
        self.edit(store, objects);

        let neighbour = subscription("other", std::slice::from_ref(&objects.settings));
        let metadata = json!({"annotations": null});
        store.merge("kubectl", merged(neighbour, json!({"metadata": metadata, "status": binding(&[NEIGHBOUR], 1)})));
        shop
    }

    fn edit(&mut self, store: &mut Store, objects: &Objects) {
        for object in objects.both() {
            store.merge("kubectl", manifest(&object));
        }
        self.edited = objects.clone();
    }

    fn schedule(&mut self, _: &mut Store) {
        self.scheduled = self.edited.clone();
    }

    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery {
        let objects = self.scheduled.with_share(self.is_divided.then_some(SHARES[cluster]));
        let description = description(&self.subscription, CLUSTERS[cluster], &objects.both());
        store.merge("clusternet", description.clone());
        Delivery { objects, generation: generation_of(store, &description) }
    }

    fn report(&self, _: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value> {
        let status = report(&applied.objects.both(), &[member.status(), Value::Null]);
        vec![merged(description(&self.subscription, CLUSTERS[cluster], &[]), json!({"spec": null, "status": status}))]
    }

    fn beat(&self, store: &mut Store, at: usize, member: &Member) {
        store.merge("agent", cluster(CLUSTERS[at], store.now + member.skew, HEARTBEAT_SECONDS.cast_signed()));
    }

    fn watch_over(&self, _: &mut Store, _: [bool; 3]) {}
}
