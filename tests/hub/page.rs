//! `statusfold ui`, in headless Chromium.

use testbed::{Browser, Process, free_port};

use crate::support::*;

const HOSTILE: &str = "<img src=x onerror=\"document.title='taken'\"><b>quota</b>";

#[test]
fn every_view_follows_the_hub_keeps_text_as_text_and_says_when_it_is_old() {
    let Some(browser) = Browser::start() else { return };
    let (hub, address) = (extended_hub(), format!("127.0.0.1:{}", free_port()));
    let fleet = shop(&hub, &["berlin", "lima"]);
    let kubeconfig = hub.kubeconfig("admin").display().to_string();
    let ui = Process::spawn(
        STATUSFOLD,
        ["ui", "--listen", &address, "--kubeconfig", &kubeconfig],
        &hub.folder().join("ui.log"),
    );
    until(true, || ui.log().contains("Open http"));
    let shows = |wanted: &str| {
        until(wanted.to_owned(), || Some(browser.text()).filter(|text| !text.contains(wanted)).unwrap_or(wanted.into()))
    };

    browser.open(&format!("http://{address}/"));
    shows("1 of 1 application Ready");
    fleet.afflict("lima", Trouble::Refuses(HOSTILE));
    shows("0 of 1 application Ready");

    browser.click("tbody th a");
    shows(&format!("ApplyFailed: {HOSTILE}"));
    shows("statusfold wait shop -n default");
    assert_eq!(
        browser.run("return [document.title, document.querySelectorAll('main img, main b').length]"),
        json!(["shop · statusfold", 0])
    );

    browser.click(".cause.Degraded .names a");
    shows("Cluster lima");
    shows(HOSTILE);
    browser.click("nav a[href='/clusters']");
    shows("2 of 2 clusters alive");

    for (query, wanted) in [
        ("?health=Healthy", "Nothing matches"),
        ("?search=berl", "1 of 1 cluster alive"),
        ("cluster?name=oslo", "Not found"),
    ] {
        browser.open(&format!("http://{address}/{query}"));
        shows(wanted);
    }
    fleet.afflict("berlin", Trouble::Dead);
    browser.open(&format!("http://{address}/cluster?name=berlin"));
    shows("The cluster is down");

    drop(ui);
    shows("has stopped answering");
}
