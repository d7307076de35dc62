//! The promises that each history is held to.

use super::*;

impl History {
    pub(super) fn check_gate(&mut self, path: &str) -> Result<(), String> {
        let gate = &self.store.objects[path];
        if gate["apiVersion"] != OURS {
            return Ok(());
        }
        let generation = &gate["metadata"]["generation"];
        let is_ready =
            gate["status"]["observedGeneration"] == *generation && gate["status"].condition("Ready").is_true();
        match text(&gate["metadata"]["name"]) {
            "named" => {
                self.is_ready = is_ready;
                if is_ready {
                    return self.check_pass("the gate", self.asked, self.terms.needed);
                }
            }
            "nowhere" if is_ready => return Err(self.broken("a revision that is stamped nowhere is Ready")),
            "unnamed" if is_ready => {
                let is_false = self.truth.reached(self.wanted.release, self.wanted.at) < CLUSTERS.len();
                self.outcome.has_unnamed_false_green |=
                    is_false && self.agenda.now > self.wanted.at + Duration::from_secs(2);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn check_wait(&mut self) -> Result<(), String> {
        let Some((number, target, asked)) = self.wait.clone() else { return Ok(()) };
        let wait = self.replicas.get_mut(&number).unwrap();
        if !std::mem::take(&mut wait.has_folded) || !wait.engine.sees(&target) {
            return Ok(());
        }
        if wait.engine.picture(&target, self.store.now).is_some_and(|picture| picture.state() == State::Ready) {
            self.end_wait();
            return self.check_pass("the wait", asked, CLUSTERS.len());
        }
        Ok(())
    }

    fn check_pass(&mut self, who: &str, asked: Asked, needed: usize) -> Result<(), String> {
        self.outcome.passes += 1;
        let reached = self.truth.reached(asked.release, asked.at);
        if reached < needed {
            return Err(self.broken(&format!("{who} passed release {}, which {reached} members ran", asked.release)));
        }
        Ok(())
    }

    /// With no route, a rollback to a spec that the member never left brings no report, and the hub cannot tell why.
    pub(super) fn follow_advice(&mut self) -> Result<(), String> {
        let why = self.why_stuck();
        if self.outcome.has_needed_advice || self.terms.has_routes || !why.contains("add an annotation to the feed") {
            return Err(self.broken(&why));
        }
        self.outcome.has_needed_advice = true;
        let image = self.truth.releases[self.wanted.release].objects.image().to_owned();
        let release = self.new_release(&image);
        self.wanted = Asked { release, at: self.agenda.now };
        self.make(Move::Edit(self.truth.releases[release].objects.clone()));
        self.ask(release);
        self.is_ready = false;
        self.calm_from = Some(self.agenda.now);
        Ok(())
    }

    fn why_stuck(&self) -> String {
        let (who, status) = match &self.wait {
            Some((number, target, _)) if self.is_ready => {
                let picture = self.replicas[number].engine.picture(target, self.store.now);
                ("the wait", picture.map(|picture| json!(picture.status)).unwrap_or_default())
            }
            _ => ("the gate", self.store.get(&self.gate("named", json!({})))["status"].clone()),
        };
        format!("{who} is stuck: {}", status.condition("Ready")["message"])
    }

    pub(super) fn broken(&self, promise: &str) -> String {
        format!("at {:.1?}, {:?}: {promise}", self.agenda.now, self.terms)
    }
}
