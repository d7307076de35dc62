//! What the user does.

use super::*;

impl History {
    pub(super) fn new_release(&mut self, image: &str) -> usize {
        let number = self.truth.releases.len();
        let revision = format!("{number:07x}abcd");
        let workload = deployment(image, 6);
        let objects = Objects {
            workload: if self.terms.stamps_workload { stamped(workload, &revision) } else { workload },
            settings: stamped(config_map(&number.to_string()), &revision),
        };
        self.truth.releases.push(Release { revision, objects });
        number
    }

    /// A good image, a bad one, a new stamp alone, or a rollback. The last is never bad.
    pub(super) fn release(&mut self, left: usize) {
        let before = self.truth.releases[self.wanted.release].objects.clone();
        let earlier = self.agenda.random.usize(..self.truth.releases.len());
        let earlier_image = self.truth.releases[earlier].objects.image().to_owned();
        let release = match self.agenda.random.u8(..6) {
            0 | 4 if earlier_image != BAD_IMAGE && !self.hub.sends_commits => earlier,
            _ if !self.terms.stamps_workload => self.new_release(before.image()),
            1 | 2 if left > 0 => self.new_release(BAD_IMAGE),
            3 if earlier_image != BAD_IMAGE => self.new_release(&earlier_image),
            _ => self.new_release(&format!("web:{}", self.truth.releases.len())),
        };
        self.wanted = Asked { release, at: self.agenda.now };

        // The objects of one release, and its gate, are applied in any order.
        let after = self.truth.releases[release].objects.clone();
        let half = match self.agenda.random.bool() {
            _ if self.hub.sends_commits => after.clone(),
            true => Objects { settings: before.settings, ..after.clone() },
            false => Objects { workload: before.workload, ..after.clone() },
        };
        let mut times = [self.agenda.soon(), self.agenda.soon()];
        times.sort();
        self.agenda.add(times[0], Step::Move(Move::Edit(half)));
        self.agenda.add(times[1], Step::Move(Move::Edit(after)));
        let asked_at = self.agenda.soon();
        self.agenda.add(asked_at, Step::Move(Move::Ask(release)));

        let pause = self.agenda.random.choice([1, 3, 10, 20]).unwrap();
        let next = self.agenda.in_seconds(0..pause).max(times[1]).max(asked_at);
        for _ in 0..self.agenda.random.u8(..3) {
            // Most harm is done while the edit travels.
            let span = (next - self.agenda.now).min(Duration::from_secs(if self.agenda.one_in(3) { 30 } else { 2 }));
            let time = self.agenda.now + span.mul_f64(self.agenda.random.f64());
            self.agenda.add(time, Step::Move(Move::Fault));
        }
        if left > 0 {
            self.agenda.add(next, Step::Move(Move::Release(left - 1)));
        } else {
            self.troubled_until = self.troubled_until.max(next);
            self.calm_from = Some(self.troubled_until);
        }
    }

    /// Of the gate, and of a new `wait`, which starts with no memory.
    pub(super) fn ask(&mut self, release: usize) {
        let asked = Asked { release, at: self.agenda.now };
        let revision = self.truth.releases[release].revision.clone();
        let gate = self.gate("named", json!({"revision": revision, "minHealthyClusters": self.terms.needed}));
        if self.store.get(&gate)["spec"]["revision"] != revision {
            self.asked = asked;
        }
        self.store.merge("kubectl", gate);

        self.end_wait();
        let mut setup = self.setup();
        let named = TargetRef { group: None, kind: text(&self.target["kind"]).into(), key: key_of(&self.target) };
        let target = Target::Application(crate::hubs::all(&setup.options).resolve(&named).unwrap());
        setup.config.scope = WatchScope { only: vec![target.clone()], ..WatchScope::default() };
        setup.config.asked.revision = Some(revision.into());
        setup.config.asked.must_confirm = self.terms.must_confirm;
        let number = self.start(setup);
        self.tell(number, self.agenda.now, Input::Mode(Mode::Look));
        self.wait = Some((number, target, asked));
    }

    pub(super) fn end_wait(&mut self) {
        if let Some((number, ..)) = self.wait.take() {
            self.replicas.remove(&number);
        }
    }
}
