//! What goes wrong, and who leads meanwhile.

use super::*;

const RENEW_EVERY: Duration = Duration::from_secs(5);
const WRITES_FOR: Duration = Duration::from_secs(10);
const LEASE: Duration = Duration::from_secs(15);

impl History {
    pub(super) fn fault(&mut self) {
        let longest = self.agenda.random.choice([3, 10, 20, 70]).unwrap();
        let until = self.agenda.in_seconds(0..longest);
        self.troubled_until = self.troubled_until.max(until);
        self.calm_from = self.calm_from.map(|_| self.troubled_until);
        let at = self.agenda.random.usize(..CLUSTERS.len());
        let controller = self.agenda.random.usize(..self.controllers.len());
        // A write of ours would store the damage.
        let is_ours = |object: &Value| object["apiVersion"] == OURS || object["kind"] == "Subscription";
        let of_the_hub = self.store.objects.iter().filter(|(_, object)| !is_ours(object));
        let (path, object) = self.agenda.random.choice(Vec::from_iter(of_the_hub)).unwrap();
        let (path, object) = (path.clone(), object.clone());
        let kind = self.agenda.random.u8(..11);
        if is_traced() {
            println!(
                "{:.2?} fault {kind} of member {at}, controller {controller} or {path}, until {until:.2?}",
                self.agenda.now
            );
        }
        match kind {
            0..3 => self.fleet.agents[at].stopped_until = until,
            3 => self.fleet.controller_stopped_until = until,
            4 => {
                self.replicas.remove(&self.controllers[controller]);
                self.controllers[controller] = self.start(self.setup());
            }
            5 => self.replicas.get_mut(&self.controllers[controller]).unwrap().pause(until, &mut self.agenda),
            6 => {
                self.troubles.forbidden = (text(&object["kind"]).to_owned(), until);
                for replica in self.replicas.values_mut() {
                    replica.cut(text(&object["kind"]), &mut self.agenda);
                }
            }
            7 => {
                let damage =
                    self.agenda.random.choice([Value::Null, json!({"spec": "?"}), json!({"status": "?"})]).unwrap();
                self.troubles.damaged.insert(path.clone(), merged(object, damage));
                self.announce(&path);
                self.agenda.add(until, Step::Move(Move::Mend(path)));
            }
            8 => self.troubles.hangs_until[at] = until,
            9 => self.troubles.refuses_until[at] = until,
            _ if self.fleet.is_unruly && self.fleet.members[at].generation > 0 => {
                let backup = self.fleet.members[at].first.clone();
                self.fleet.restore(&mut self.agenda, at, &backup);
            }
            _ => {}
        }
    }

    /// A holder that has ended or stands still loses the Lease.
    pub(super) fn elect(&mut self) {
        let now = self.agenda.now;
        self.agenda.add(now + RENEW_EVERY, Step::Move(Move::Elect));
        let is_running = |number: &usize| self.replicas.get(number).is_some_and(|replica| !replica.is_paused(now));
        let holder = match self.leader {
            Some((holder, _)) if is_running(&holder) => Some(holder),
            Some((_, renewed_at)) if now < renewed_at + LEASE => None,
            _ => self.controllers.iter().copied().find(is_running),
        };
        if let Some(holder) = holder {
            self.leader = Some((holder, now));
            self.tell(holder, now, Input::Mode(Mode::Write { deadline: Some(now + WRITES_FOR) }));
        }
    }
}
