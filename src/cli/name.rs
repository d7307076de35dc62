//! The names that commands take, such as `shop`, `gate/shop` and `deployment/web`.

use crate::{
    api::{object::Key, status::ResourceId},
    engine::{Application, ApplicationKind, Naming, Target, TargetRef, short_name, singulars},
    hubs::{self, Options},
};

const KUBECTL_SHORT_NAMES: [(&str, &str); 10] = [
    ("deploy", "deployment"),
    ("sts", "statefulset"),
    ("ds", "daemonset"),
    ("rs", "replicaset"),
    ("cj", "cronjob"),
    ("cm", "configmap"),
    ("svc", "service"),
    ("ing", "ingress"),
    ("pvc", "persistentvolumeclaim"),
    ("crd", "customresourcedefinition"),
];

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a name such as shop, gate/shop, crp/shop or deployment/web; give a namespace with -n")]
pub struct InvalidName(String);

/// What a name may mean, the likeliest first. Only a template's can mean more than one thing.
pub fn targets(text: &str, namespace: &str) -> Result<Vec<Target>, InvalidName> {
    let hubs = hubs::all(&Options::default());
    let bare = hubs.application_kinds().find(|kind| kind.naming == Naming::Bare);
    let (kind, name) = text.split_once('/').unwrap_or((bare.map_or("", |bare| bare.kind), text));
    let is_name = |part: &str| {
        (1..=253).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
    };
    if !is_name(kind) || !is_name(name) {
        return Err(InvalidName(text.to_owned()));
    }
    let (kind, group) = kind.split_once('.').map_or((kind, None), |(kind, group)| (kind, Some(group)));
    let is_called = |names: [&str; 2]| singulars(kind).iter().any(|kind| names.contains(&kind.as_str()));
    if is_called(["rollup", "statusrollup"]) {
        return Ok(vec![Target::Gate(Key::new("", name))]);
    }
    if is_called(["gate", "statusgate"]) {
        return Ok(vec![Target::Gate(Key::new(namespace, name))]);
    }
    // kubectl also takes `subscriptions.v1alpha1.apps.clusternet.io` and `subscriptions.apps`.
    let in_part_of_group = |known: &&ApplicationKind| {
        group.is_none_or(|group| known.api_version.contains(group.rsplit('.').next().unwrap_or(group)))
    };
    if let Some(kind) = hubs.application_kinds().filter(in_part_of_group).find(|known| known.is_named(kind, None)) {
        return Ok(vec![Target::Application(Application::new(kind, namespace, name))]);
    }
    let kinds = match KUBECTL_SHORT_NAMES.iter().find(|(short, _)| short.eq_ignore_ascii_case(kind)) {
        Some((_, kind)) => vec![(*kind).to_owned()],
        None => singulars(kind),
    };
    let mut targets = Vec::new();
    // The template may be cluster-scoped.
    for namespace in [namespace, ""] {
        for kind in &kinds {
            let template = TargetRef { group: None, kind: kind.as_str().into(), key: Key::new(namespace, name) };
            targets.extend(hubs.resolve_any_kind(&template).map(Target::Application));
        }
    }
    Ok(targets)
}

/// Names the nearest of the applications that do exist, if one is near enough to have been meant.
pub fn not_found(wanted: &(Target, ResourceId), known: &[(Target, ResourceId)]) -> String {
    let (target, id) = wanted;
    let mut message = format!("{} {:?} not found", id.kind, id.name);
    if !id.namespace.is_empty() {
        message += &format!(" in the namespace {}", id.namespace);
    }
    let typed = id.name.to_lowercase();
    let typed_in_full = short_name(target, id).to_lowercase();
    let mut near = Vec::new();
    for (other, other_id) in known {
        let name = short_name(other, other_id);
        let is_elsewhere = !other_id.namespace.is_empty() && other_id.namespace != id.namespace;
        let edits = strsim::damerau_levenshtein(&typed, &other_id.name);
        if edits <= typed.len().div_ceil(3) || (typed.len() >= 3 && other_id.name.contains(&typed)) {
            let flag = if is_elsewhere { format!(" with -n {}", other_id.namespace) } else { String::new() };
            let edits_with_kind = strsim::damerau_levenshtein(&typed_in_full, &name);
            near.push(Suggestion { edits, is_elsewhere, edits_with_kind, text: format!("{name:?}{flag}") });
        }
    }
    match near.into_iter().min() {
        Some(nearest) => format!("{message}; did you mean {}?", nearest.text),
        None => message,
    }
}

/// The least is the best, so the order of the fields matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Suggestion {
    edits: usize,
    is_elsewhere: bool,
    edits_with_kind: usize,
    text: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(text: &str, namespace: &str) -> (Target, ResourceId) {
        let target = targets(text, namespace).unwrap().remove(0);
        (target.clone(), target.id())
    }

    #[test]
    fn short_full_and_plural_names_mean_the_same() {
        for names in [
            ["shop", "sub/shop", "subscriptions.apps.clusternet.io/shop"],
            ["crp/shop", "ClusterResourcePlacement/shop", "clusterresourceplacements/shop"],
            ["pp/shop", "propagationpolicies/shop", "PropagationPolicy.policy.karmada.io/shop"],
            ["deployment/web", "deploy/web", "Deployment.apps/web"],
            ["gate/shop", "gates/shop", "statusgate.statusfold.io/shop"],
        ] {
            assert!(names.iter().all(|name| first(name, "retail") == first(names[0], "retail")), "{names:?}");
        }
        assert!(targets("deployments/web", "retail").unwrap().contains(&first("deploy/web", "retail").0));
        assert!(["a/b/c", "/shop", "sh op"].iter().all(|name| targets(name, "retail").is_err()));
    }

    #[test]
    fn a_mistyped_name_suggests_the_nearest_and_an_unrelated_one_suggests_none() {
        let mut known =
            Vec::from(["shop", "shop-canary", "billing-europe", "crp/search"].map(|name| first(name, "retail")));
        known.push(first("ledger", "bank"));
        for (typed, ending) in [
            ("shpo", r#"did you mean "shop"?"#),
            ("Shop", r#"did you mean "shop"?"#),
            ("shop-canery", r#"did you mean "shop-canary"?"#),
            ("billing", r#"did you mean "billing-europe"?"#),
            ("mail", "not found in the namespace retail"),
            ("rp/serach", r#"did you mean "crp/search"?"#),
            ("ledger", r#"did you mean "ledger" with -n bank?"#),
        ] {
            let message = not_found(&first(typed, "retail"), &known);
            assert!(message.ends_with(ending), "{typed}: {message}");
        }
    }
}
