//! What an Application's status says. Its Healthy counts only beside Synced, and after its last sync.

use serde_json::Value;

use crate::{
    api::{
        Reason,
        json::{Json, without_zeros},
    },
    fold::name_some,
    health::sync::{Echo, unchecked_sync},
    report::{Verdict, without_secrets},
};

pub struct Signs<'a> {
    pub spec: &'a Value,
    pub status: &'a Value,
    pub is_deleting: bool,
    /// A sync is asked for, or running.
    pub has_operation: bool,
}

impl Signs<'_> {
    /// Why its spec has not been compared with the cluster.
    pub fn before_comparison(&self) -> Option<Verdict> {
        let error = |name: &'static str| {
            self.status["conditions"].items().iter().filter(move |condition| condition["type"] == name)
        };
        let failure = |condition: &Value| {
            Verdict::degraded(Reason::parse(condition["type"].text()), cause_in(condition["message"].text()))
        };
        if self.is_deleting {
            return Some(Verdict::terminating());
        }
        if let Some(invalid) = error("InvalidSpecError").next() {
            return Some(failure(invalid));
        }
        if let Some(unreachable) =
            error("ComparisonError").find(|error| error["message"].text().starts_with("Failed to load live state"))
        {
            let cause = unreachable["message"].text().rsplit("\": ").next().unwrap_or_default();
            return Some(Verdict::unknown(
                Reason::ClusterNotReady,
                format!("Argo CD cannot read the cluster: {cause}"),
            ));
        }
        if let Some(unhydrated) = self.unhydrated() {
            return Some(unhydrated);
        }
        if !self.is_compared() {
            return Some(Verdict::progressing(Reason::AwaitingReport, "Argo CD has not compared its spec yet"));
        }
        error("ComparisonError").chain(error("UnknownError")).next().map(failure)
    }

    /// With a source hydrator, the cluster is compared with a branch that Argo CD must first write.
    fn unhydrated(&self) -> Option<Verdict> {
        let wanted = Some(&self.spec["sourceHydrator"]).filter(|wanted| wanted.is_object())?;
        let operation = &self.status["sourceHydrator"]["currentOperation"];
        let is_of_this_spec = without_zeros(&operation["sourceHydrator"]) == without_zeros(wanted);
        match operation["phase"].text() {
            "Hydrated" if is_of_this_spec => None,
            "Failed" if is_of_this_spec => {
                Some(Verdict::degraded(Reason::StatusFailed, cause_in(operation["message"].text())))
            }
            _ => Some(Verdict::progressing(Reason::AwaitingRender, "Argo CD has not hydrated its source yet")),
        }
    }

    fn is_compared(&self) -> bool {
        let compared = &self.status["sync"]["comparedTo"];
        let is_same = |field: &str| Echo::of(field, compared, self.spec) == Echo::Same;
        let has_its_sources = match self.spec["sources"].items() {
            // The status then names the branch that was hydrated.
            [] => self.spec["sourceHydrator"].is_object() || is_same("source"),
            _ => is_same("sources"),
        };
        compared.is_object() && has_its_sources && is_same("destination")
    }

    pub fn after_comparison(&self) -> Verdict {
        let operation = &self.status["operationState"];
        let health = self.status["health"]["status"].text();
        if self.has_operation || ["Running", "Terminating"].contains(&operation["phase"].text()) {
            let retry = self
                .failed_step()
                .filter(|_| operation["retryCount"].is_number())
                .map(|step| format!(", after {}", describe(step)));
            let awaited = operation["message"].text().strip_prefix("waiting for ");
            let detail = retry.or(awaited.map(|awaited| format!(", and waits for {awaited}"))).unwrap_or_default();
            return Verdict::progressing(Reason::AwaitingApply, format!("a sync is running{detail}"));
        }
        if let Some(verdict) = unchecked_sync(self.status) {
            return verdict;
        }
        if self.has_failed_for_good() {
            return Verdict::degraded(
                Reason::ApplyFailed,
                self.failed_step().map_or_else(|| cause_in(operation["message"].text()), describe),
            );
        }
        match health {
            "Degraded" => Verdict::degraded(Reason::StatusFailed, self.resource_that_is(health)),
            _ if self.status["sync"]["status"] != "Synced" => self.out_of_sync(),
            "Progressing" | "Missing" => Verdict::progressing(Reason::StatusNotReady, self.resource_that_is(health)),
            "Suspended" => Verdict::suspended(Reason::Paused, self.resource_that_is(health)),
            "Healthy" if self.resources().next().is_none() => {
                Verdict::unknown(Reason::NothingRendered, "its source renders no resource")
            }
            "Healthy" => Verdict::healthy(),
            _ => Verdict::unknown(Reason::SourceUnsure, "Argo CD cannot tell its health"),
        }
    }

    fn resources(&self) -> impl Iterator<Item = &Value> {
        self.status["resources"].items().iter().filter(|resource| resource["hook"] != true)
    }

    fn failed_step(&self) -> Option<&Value> {
        let mut steps = self.status["operationState"]["syncResult"]["resources"].items().iter();
        steps.find(|step| step["status"] == "SyncFailed" || ["Failed", "Error"].contains(&step["hookPhase"].text()))
    }

    /// A failed sync stays in the status after a revert, which needs no new sync. So it counts only at this revision,
    /// or if a PostSync hook failed, since what that hook refused still runs.
    fn has_failed_for_good(&self) -> bool {
        let operation = &self.status["operationState"];
        let sync = &self.status["sync"];
        let tried =
            [&operation["syncResult"], &operation["operation"]["sync"]].into_iter().find(|tried| tried.is_object());
        let is_of_this_revision = tried.is_none_or(|tried| {
            ["revision", "revisions"].iter().all(|field| without_zeros(&tried[field]) == without_zeros(&sync[field]))
        });
        // An edit of Helm values or images changes no commit.
        let is_other = |field: &&str| Echo::of(field, &operation["syncResult"], &sync["comparedTo"]) == Echo::Different;
        let was_reverted = sync["status"] == "Synced" && ["source", "sources"].iter().any(is_other);
        let was_refused_after =
            self.failed_step().is_some_and(|step| step["hookType"] == "PostSync") && sync["status"] == "Synced";
        ["Failed", "Error"].contains(&operation["phase"].text())
            && ((is_of_this_revision && !was_reverted) || was_refused_after)
    }

    fn out_of_sync(&self) -> Verdict {
        let differing: Vec<&Value> = self.resources().filter(|resource| resource["status"] == "OutOfSync").collect();
        let automated = &self.spec["syncPolicy"]["automated"];
        let advice = if !differing.is_empty() && differing.iter().all(|resource| resource["requiresPruning"] == true) {
            "; only pruning is left, so sync it with prune"
        } else if !automated.is_object() || automated["enabled"] == false {
            "; it is synced only by hand"
        } else {
            ""
        };
        let names: Vec<String> = differing.into_iter().map(name_of).collect();
        let what = if names.is_empty() { "its source".to_owned() } else { name_some(&names) };
        Verdict::progressing(Reason::OutOfSync, format!("out of sync: {what}{advice}"))
    }

    /// Resources have a health of their own only where Argo CD is set to store it.
    fn resource_that_is(&self, health: &str) -> String {
        match self.resources().find(|resource| resource["health"]["status"] == health) {
            Some(resource) => format!("{} is {health}: {}", name_of(resource), resource["health"]["message"].text()),
            None => {
                format!("Argo CD says {health}; with --member-kubeconfig, the member is asked which resource, and why")
            }
        }
    }
}

fn name_of(resource: &Value) -> String {
    format!("{} {}", resource["kind"].text(), resource["name"].text())
}

fn describe(step: &Value) -> String {
    let what = step["hookType"].as_str().map(|hook| format!("the {hook} hook ")).unwrap_or_default();
    let cause = without_secrets(step["message"].text(), step["kind"] == "Secret", "Application");
    format!("{what}{} failed: {cause}", name_of(step))
}

/// Without Argo CD's preamble. Helm's command line has the values in it, and a repository's address can have a password.
pub fn cause_in(message: &str) -> String {
    let cause = message.rsplit(" desc = ").next().unwrap_or(message);
    let cause = match cause.split_once("`helm ") {
        Some((_, command)) => {
            let (_, rest) = command.split_once("` failed").unwrap_or_default();
            format!("helm failed{rest}")
        }
        None => cause.to_owned(),
    };
    let words = cause.split(' ').map(|word| if word.contains("://") { "[its source]" } else { word });
    without_secrets(&Vec::from_iter(words).join(" "), false, "Application")
}

#[test]
fn a_cause_has_no_preamble_values_or_address() {
    for (message, cause) in [
        (
            "Failed to load target state: rpc error: code = Unknown desc = `kustomize build` failed",
            "`kustomize build` failed",
        ),
        (
            "x desc = failed: `helm template . --set password=hunter2` failed exit status 1: Error: no chart",
            "helm failed exit status 1: Error: no chart",
        ),
        ("repository https://me:hunter2@git.example/shop not found", "repository [its source] not found"),
    ] {
        assert_eq!(cause_in(message), cause);
    }
}
