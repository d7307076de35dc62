//! Keeps an engine in step with a hub: feeds it inputs, and carries out its effects.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Notify, Semaphore, mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{
    client::Client,
    events::Driver,
    members::Access,
    reader::Reader,
    reporter::Reporter,
    watch::{Sink, Watch},
    writer,
};
use crate::{
    engine::{Change, Collection, Effect, Engine, ExpectedClusters, Gap, Input, Now, Reduce, Signal, WatchId},
    report::{Digest, Pool, RuledKinds},
};

const MAX_EVENTS_IN_FLIGHT: usize = 16;
/// An idle process looks at its clocks this often, so that a longer silence shows that it was stopped.
const PULSE: Duration = Duration::from_secs(1);
const LEAST_PAUSE: Duration = Duration::from_secs(3);
const LEAST_CLOCK_STEP: SignedDuration = SignedDuration::from_secs(2);

pub struct Session {
    pub engine: Engine,
    pub reporter: Reporter,
    client: Client,
    started: Instant,
    /// When the engine was last given an input.
    last_seen: Now,
    driver: Option<Arc<Driver>>,
    expected_clusters: watch::Sender<ExpectedClusters>,
    watches: HashMap<WatchId, Running>,
    sender: mpsc::Sender<(WatchId, Signal)>,
    signals: mpsc::Receiver<(WatchId, Signal)>,
    /// Reads, writes and judgements.
    jobs: FuturesUnordered<LocalBoxFuture<'static, Vec<Input>>>,
    events: FuturesUnordered<LocalBoxFuture<'static, ()>>,
    pub reader: Reader,
    /// One for each rule that is running.
    rule_turns: HashMap<Digest, Arc<Semaphore>>,
}

struct Running {
    relist: Arc<Notify>,
    _task: AbortOnDropHandle<()>,
}

impl Session {
    pub fn new(client: Client, engine: Engine, driver: Option<Arc<Driver>>, access: Arc<Access>) -> Self {
        let (sender, signals) = mpsc::channel(32);
        let mut session = Self {
            engine,
            reporter: Reporter::default(),
            reader: Reader::new(client.clone(), access),
            client,
            started: Instant::now(),
            last_seen: Now { time: Timestamp::now(), uptime: Duration::ZERO },
            driver,
            expected_clusters: watch::Sender::default(),
            watches: HashMap::new(),
            sender,
            signals,
            jobs: FuturesUnordered::new(),
            events: FuturesUnordered::new(),
            rule_turns: HashMap::new(),
        };
        session.handle(Input::Tick);
        session
    }

    pub(super) fn uptime_at(&self, instant: Instant) -> Duration {
        instant.saturating_duration_since(self.started)
    }

    /// Waits for one thing to happen, and hands it to the engine. Safe to cancel.
    pub async fn step(&mut self) {
        let due = self.engine.next_due().map(|due| self.started + due);
        let pulse = self.started + self.last_seen.uptime + PULSE;
        let timer = async {
            match due {
                // A timer's resolution is a millisecond, which every change would otherwise wait for.
                Some(due) if due <= Instant::now() => tokio::task::yield_now().await,
                Some(due) => tokio::time::sleep_until(due.into()).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            Some((id, signal)) = self.signals.recv() => self.handle(Input::Watch(id, signal)),
            Some(inputs) = self.jobs.next() => {
                for input in inputs {
                    self.handle(input);
                }
            }
            Some(()) = self.events.next() => {}
            () = timer => {}
            () = tokio::time::sleep_until(pulse.into()) => self.check_clocks(),
        }
        while let Ok((id, signal)) = self.signals.try_recv() {
            self.handle(Input::Watch(id, signal));
        }
        if self.engine.next_due().is_some_and(|due| due <= self.started.elapsed()) {
            self.handle(Input::Tick);
        }
    }

    /// Steps until every watch has listed or failed.
    pub async fn settle(&mut self) {
        while !self.engine.has_settled() {
            self.step().await;
        }
    }

    /// Lets the writes and Events in flight end, and starts no more.
    pub(super) async fn drain(&mut self) {
        while let Some(inputs) = self.jobs.next().await {
            for input in inputs.into_iter().filter(|input| matches!(input, Input::Written(..))) {
                self.handle(input);
            }
        }
        while self.events.next().await.is_some() {}
    }

    pub fn handle(&mut self, input: Input) {
        self.check_clocks();
        for effect in self.engine.handle(input, self.last_seen) {
            self.carry_out(effect);
        }
    }

    fn check_clocks(&mut self) {
        let now = Now { time: Timestamp::now(), uptime: self.started.elapsed() };
        let Some(gap) = gap_between(std::mem::replace(&mut self.last_seen, now), now) else { return };
        for effect in self.engine.handle(Input::Unwatched(gap), now) {
            self.carry_out(effect);
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::StartWatch { id, collection, reduce, ruled } => self.start_watch(id, collection, reduce, ruled),
            Effect::StopWatch(id) => {
                self.watches.remove(&id);
            }
            Effect::Relist(id) => {
                if let Some(running) = self.watches.get(&id) {
                    running.relist.notify_one();
                }
            }
            Effect::ExpectClusters(clusters) => {
                self.expected_clusters.send_replace(clusters);
            }
            Effect::Write(write) => {
                let client = self.client.clone();
                let manager = self.engine.config().manager().to_owned();
                self.jobs.push(Box::pin(async move {
                    let result = writer::send(&client, &write, &manager).await;
                    vec![Input::Written(write, result)]
                }));
            }
            Effect::Judge(judgement) => {
                self.rule_turns.retain(|_, turn| Arc::strong_count(turn) > 1);
                let turn =
                    self.rule_turns.entry(judgement.rule()).or_insert_with(|| Arc::new(Semaphore::new(1))).clone();
                self.jobs.push(Box::pin(async move {
                    let _turn = turn.acquire().await;
                    let target = judgement.target.clone();
                    // If a rule panics here, it panics again in the fold. A restart is better than one frozen status.
                    vec![tokio::task::spawn_blocking(move || judgement.run()).await.unwrap_or(Input::Judged(target))]
                }));
            }
            Effect::Read(asker, read) => {
                let reader = self.reader.clone();
                self.jobs.push(Box::pin(async move {
                    let (answer, error) = reader.run(read).await.unwrap_or((Change::new(()), None));
                    let pause = error.map(|error| error.retry_after()).unwrap_or_default();
                    vec![Input::Throttled(pause), Input::Read(asker, answer)]
                }));
            }
            Effect::Event(event) => {
                self.reporter.event(&event);
                if self.events.len() < MAX_EVENTS_IN_FLIGHT {
                    self.events.push(writer::announce(self.client.clone(), event).boxed_local());
                }
            }
            Effect::Note(note) => self.reporter.note(note),
        }
    }

    fn start_watch(&mut self, id: WatchId, collection: Collection, reduce: Reduce, ruled: RuledKinds) {
        let sink = Sink::new(id, self.sender.clone());
        let pool = Pool::new(ruled);
        let relist = Arc::new(Notify::new());
        let task = match &self.driver {
            Some(driver) if !collection.kind.spec.is_from_api() => {
                let metrics = self.reporter.metrics.clone();
                tokio::spawn(driver.clone().run(pool, self.expected_clusters.subscribe(), sink, metrics))
            }
            _ => {
                let is_for_one = !self.engine.config().scope.only.is_empty();
                let watch = Watch::new(self.client.clone(), collection, reduce, pool, relist.clone(), sink, is_for_one);
                tokio::spawn(watch.run())
            }
        };
        self.watches.insert(id, Running { relist, _task: AbortOnDropHandle::new(task) });
    }
}

fn gap_between(before: Now, now: Now) -> Option<Gap> {
    let passed = now.uptime.saturating_sub(before.uptime);
    let step = now.time.duration_since(before.time) - SignedDuration::try_from(passed).unwrap_or_default();
    if step.abs() >= LEAST_CLOCK_STEP {
        Some(Gap::ClockStep(step))
    } else {
        (passed >= LEAST_PAUSE).then_some(Gap::Pause)
    }
}

#[test]
fn a_step_of_the_clock_is_told_from_a_pause() {
    let at = |time, uptime| Now { time: Timestamp::from_second(time).unwrap(), uptime: Duration::from_secs(uptime) };
    assert_eq!(gap_between(at(100, 0), at(101, 1)), None);
    assert_eq!(gap_between(at(100, 0), at(160, 60)), Some(Gap::Pause));
    assert_eq!(gap_between(at(100, 0), at(41, 1)), Some(Gap::ClockStep(SignedDuration::from_secs(-60))));
}
