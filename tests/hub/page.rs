//! `statusfold ui`, in headless Chromium.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use testbed::{Browser, Fault, Members, Process, Proxy, free_port};

use crate::support::*;

const HOSTILE: &str = "<img src=x onerror=\"document.title='taken'\"><b>quota</b>";
const SHOP_PAGE: &str = "application?namespace=default&name=shop";

/// `statusfold ui`, and a browser to read it with.
struct Page<'a> {
    browser: &'a Browser,
    address: String,
    process: Option<Process>,
}

impl<'a> Page<'a> {
    fn start(browser: &'a Browser, hub: &Hub, kubeconfig: &Path, flags: &[&str]) -> Self {
        let port = free_port();
        let address = format!("127.0.0.1:{port}");
        let kubeconfig = kubeconfig.display().to_string();
        let arguments = [&["ui", "--listen", &address, "--kubeconfig", &kubeconfig], flags].concat();
        let process = Process::spawn(STATUSFOLD, arguments, &hub.folder().join(format!("ui-{port}.log")));
        until(true, || process.log().contains("Open http"));
        let page = Self { browser, address, process: Some(process) };
        page.open("");
        page
    }

    fn open(&self, path: &str) {
        self.browser.open(&format!("http://{}/{path}", self.address));
    }

    #[track_caller]
    fn shows(&self, wanted: &str) {
        until(wanted.to_owned(), || {
            let text = self.browser.text();
            if text.contains(wanted) { wanted.to_owned() } else { text }
        });
    }

    /// The text of each element that a CSS selector finds.
    fn all(&self, selector: &str) -> Vec<String> {
        let script = format!("return [...document.querySelectorAll({})].map(it => it.textContent)", json!(selector));
        items(&self.browser.run(&script)).iter().map(|found| text(found).to_owned()).collect()
    }
}

fn gate_on_shop(hub: &Hub) {
    hub.create(&merged(gate(&hub.get(SHOP), ""), json!({"spec": {"revision": null}})));
}

#[test]
fn every_view_follows_the_hub_keeps_text_as_text_and_says_when_it_is_old() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let fleet = shop(&hub, &["berlin", "lima"]);
    let mut page = Page::start(&browser, &hub, &hub.kubeconfig("admin"), &[]);
    page.shows("1 of 1 application Ready");
    fleet.afflict("lima", Trouble::Refuses(HOSTILE));
    page.shows("0 of 1 application Ready");

    browser.click("tbody th a");
    page.shows(&format!("ApplyFailed: {HOSTILE}"));
    assert!(!browser.text().contains("6/6 ready"), "the pods from before must not hide the failure");
    assert_eq!(
        browser.run("return [document.title, document.querySelectorAll('main img, main b').length]"),
        json!(["shop · statusfold", 0])
    );

    browser.click(".cause.Degraded .names a");
    page.shows("Cluster lima");
    page.shows(HOSTILE);
    browser.click("nav a[href='/clusters']");
    page.shows("2 of 2 clusters alive");

    for (query, wanted) in [
        ("?health=Healthy", "Nothing matches"),
        ("?search=berl", "1 cluster found"),
        ("?label=tier+notin+(a,b),!gpu", "2 of 2 clusters alive"),
        ("?label=tier+in+a", "The label selector is invalid"),
        ("cluster?name=oslo", "Not found"),
        ("application?namespace=default&name=never", "Not found"),
    ] {
        page.open(query);
        page.shows(wanted);
    }

    page.open("?search=sho");
    browser.run("document.forms[0].search.value = 'other'");
    browser.click("form button");
    page.shows("Nothing matches");
    browser.run("history.back()");
    page.shows("1 application");
    until(json!("sho"), || browser.run("return document.forms[0].search.value"));

    fleet.afflict("berlin", Trouble::Dead);
    page.shows("berlin is down");
    assert!(page.all(".why")[0].starts_with("ApplyFailed in lima"), "a dead cluster must not hide the fault");
    assert!(paste(&page.all(".outage .command")[0]).contains("ClusterStatusUnknown"));
    page.open("cluster?name=berlin");
    page.shows("The cluster is down");

    page.open(SHOP_PAGE);
    hub.delete(SHOP);
    page.shows("was seen to be deleted");

    page.process = None;
    page.shows("has stopped answering");
}

#[test]
fn a_live_update_keeps_the_selection_open_lists_and_the_focus_and_dates_only_what_it_saw() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let fleet = shop(&hub, &["berlin", "lima"]);
    fleet.afflict("lima", Trouble::Refuses("over `quota`"));
    assert_eq!(statusfold(&hub, "wait shop --stall-after=0").0, 1);
    let page = Page::start(&browser, &hub, &hub.kubeconfig("admin"), &["--stall-after=1h"]);
    page.open(SHOP_PAGE);
    page.shows("1 of 2 clusters healthy");
    assert!(page.all(".cause.Degraded")[0].contains("at least since"));
    assert_eq!(page.all(".cause .message code"), ["quota"]);
    let clock = page.all("#age");
    until(true, || page.all("#age") != clock);
    browser.run(
        "document.querySelector('details.version').open = true;
         document.querySelector('.cause.Degraded .names a').focus();
         getSelection().selectAllChildren(document.querySelector('.cause .message code'))",
    );

    fleet.afflict("berlin", Trouble::Refuses("a cause that sorts first"));
    page.shows("0 of 2 clusters healthy");

    let kept =
        "return [String(getSelection()), document.activeElement.text, document.querySelector('details.version').open]";
    assert_eq!(browser.run(kept), json!(["quota", "lima", true]));
    assert_eq!(page.all("details.version a"), ["berlin", "lima"]);
    assert!(!page.all(".cause")[0].contains("at least since"));
}

#[test]
fn a_failing_watch_ages_only_its_own_kind_and_a_hung_hub_ages_everything() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let _fleet = shop(&hub, &["berlin"]);
    gate_on_shop(&hub);
    let proxy = Proxy::start(&hub);
    let page = Page::start(&browser, &hub, &proxy.kubeconfig, &[]);
    until(["✓ Ready", "✓ Ready"], || page.all(".state"));
    page.shows("1 of 1 application Ready");

    proxy.set(Fault::FailResource("statusgates"));
    until(["✓ Ready", "? Old was Ready"], || page.all(".state"));
    page.shows("cannot watch statusgates");
    assert!(page.all("#age")[0].starts_with("Not live"));

    proxy.set(Fault::None);
    page.shows("Live, ");

    proxy.set(Fault::Hang);
    let hung_at = Instant::now();
    page.shows("Not live: ");
    assert!(hung_at.elapsed() < Duration::from_secs(15));
    assert_eq!(page.all(".state"), ["? Old was Ready", "? Old was Ready"]);
    assert!(page.all("#age")[0].ends_with(" s old"));
    let top = "document.querySelector('main').style.height = '9000px'; scrollTo(0, 5000);
               return document.getElementById('age').getBoundingClientRect().top";
    assert!(browser.run(top).as_f64().unwrap() >= 0.0);

    proxy.set(Fault::None);
    page.shows("1 of 1 application Ready");
}

#[test]
fn a_user_sees_what_they_may_read_and_is_told_what_they_may_not() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let fleet = shop(&hub, &["berlin"]);
    gate_on_shop(&hub);
    let _controller = controller(&hub, &[]);
    let page = Page::start(&browser, &hub, &hub.kubeconfig("nobody"), &[]);
    page.shows("You may not read this hub");

    let resources = "--resource=subscriptions.apps.clusternet.io,statusgates.statusfold.io";
    hub.kubectl(&["create", "role", "reader", "--verb=get,list,watch", resources]);
    hub.kubectl(&["create", "rolebinding", "reader", "--role=reader", "--user=nobody"]);
    page.shows("1 of 1 application Ready");
    page.shows("Only the namespace default is read");
    page.shows("liveness unknown");
    assert_eq!(page.all("tr.gate th a"), ["gate/shop"]);

    page.open(SHOP_PAGE);
    fleet.afflict("berlin", Trouble::Refuses("no room"));
    page.shows("ApplyFailed: no room");
    paste(&page.all(".cause .command")[0]);
    page.open("application?namespace=bank&name=ledger");
    page.shows("Not read here");
}

#[test]
fn a_cluster_that_is_no_hub_is_said_to_be_none() {
    let Some(browser) = Browser::start() else { return };
    let hub = Hub::start();
    hub.kubectl(&["delete", "-f", &in_repository("tests/testbed/crds")]);

    Page::start(&browser, &hub, &hub.kubeconfig("admin"), &[]).shows("Not a hub");
}

#[test]
fn the_pods_cause_is_shown_with_a_command_for_that_member() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["lima"], 3600);
    fleet.afflict("lima", Trouble::Stuck);
    fleet.subscribe("shop", &[deployment("web:1", 3)]);
    let members = Members::start(&hub, &["lima"]);
    members.fail_to_pull(&deployment("web:1", 3));
    let flag = format!("--member-kubeconfig={}", members.kubeconfig.display());
    let page = Page::start(&browser, &hub, &hub.kubeconfig("admin"), &[&flag]);

    page.open(SHOP_PAGE);

    page.shows("cannot pull web:1: manifest unknown");
    page.shows("Confirmed by reading 1 member");
    let command = &page.all(".cause .command")[0];
    assert!(command.ends_with("--context=lima") && paste(command).contains("web:1"), "{command}");
}

#[test]
fn the_offered_commands_run_as_they_stand_on_each_hub_and_namesakes_stay_apart() {
    let Some(browser) = Browser::start() else { return };
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["lima"], 3600);
    fleet.subscribe("shop", &[stamped(deployment("web:1", 3), "it's r1")]);
    hub.create(&gate(&hub.get(SHOP), "it's r1"));
    let _controller = controller(&hub, &[]);
    for source in ["OCM", "KubeFleet", "Karmada"] {
        for object in work_and_cluster(source, "lima", &deployment("web:1", 3), &stuck(3, 1)) {
            hub.serve_kind_of(&object, Status::Subresource);
            hub.create(&object);
        }
        hub.create(&merged(rollup(source), json!({"metadata": {"name": source.to_lowercase()}})));
    }
    let spec = json!({"destination": {"name": "lima"}, "source": {"path": "shop"}});
    let status = json!({"sync": {"status": "Synced", "comparedTo": spec}, "health": {"status": "Degraded"}});
    let application =
        object("argoproj.io/v1alpha1", "Application", "argocd", "shop", json!({"spec": spec, "status": status}));
    hub.serve_kind_of(&application, Status::Subresource);
    hub.create(&application);
    // Without --context, this kubeconfig leads nowhere.
    let config = std::fs::read_to_string(hub.kubeconfig("admin")).unwrap();
    let config = merged(serde_json::from_str(&config).unwrap(), json!({"current-context": "elsewhere"}));
    let kubeconfig = write_file(hub.folder(), "two words", config.to_string());
    let page = Page::start(&browser, &hub, &kubeconfig, &["--context=hub"]);

    for query in ["name=rollup/ocm", "name=rollup/kubefleet", "name=rollup/karmada", "namespace=argocd&name=app/shop"] {
        page.open(&format!("application?{query}"));
        page.shows("Degraded in 1 cluster");
        assert!(paste(&page.all(".cause .command")[0]).contains("shop"), "{query}");
    }
    page.open(SHOP_PAGE);
    browser.click("#relatives a");
    page.shows("Gate on shop");
    assert!(paste(&page.all("#wait .command")[0]).contains("Ready"));

    page.open("clusters");
    let mut names = page.all("tbody th");
    names.sort();
    assert_eq!(names, ["Argo CD", "Clusternet", "Karmada", "KubeFleet", "OCM"].map(|hub| format!("lima ({hub})")));
    page.open("cluster?name=lima&hub=Argo+CD");
    page.shows("Liveness unknown");
}
