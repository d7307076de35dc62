//! Headless Chromium, driven over WebDriver.

use http_body_util::{BodyExt, Full};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Process, RUNTIME, free_port, objects::text, programs, until};

/// One window. Dropping it closes the browser.
pub struct Browser {
    session: String,
    _driver: Process,
    _folder: TempDir,
}

impl Browser {
    /// `None` if ChromeDriver is not installed, except in CI.
    pub fn start() -> Option<Self> {
        let program = programs::installed("chromedriver")?;
        let port = free_port();
        let folder = tempfile::tempdir().expect("a temporary folder");
        let driver = Process::spawn(program, [format!("--port={port}")], &folder.path().join("log"));
        until(true, || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        let flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--disable-background-networking",
        ];
        let url = format!("http://127.0.0.1:{port}/session");
        let session =
            call("POST", &url, &json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}));
        assert!(session["sessionId"].is_string(), "{session}");
        Some(Self { session: format!("{url}/{}", text(&session["sessionId"])), _driver: driver, _folder: folder })
    }

    /// Returns once the page has loaded.
    pub fn open(&self, url: &str) {
        call("POST", &format!("{}/url", self.session), &json!({"url": url}));
    }

    /// Runs the body of a function in the page.
    pub fn run(&self, script: &str) -> Value {
        call("POST", &format!("{}/execute/sync", self.session), &json!({"script": script, "args": []}))
    }

    /// What a reader can see.
    pub fn text(&self) -> String {
        text(&self.run("return document.body.innerText")).to_owned()
    }

    /// Clicks the first element that a CSS selector finds.
    pub fn click(&self, selector: &str) {
        assert_eq!(self.run(&format!("document.querySelector({}).click()", json!(selector))), Value::Null);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        call("DELETE", &self.session, &json!({}));
    }
}

fn call(method: &str, url: &str, body: &Value) -> Value {
    let request =
        http::Request::builder().method(method).uri(url).body(Full::new(std::io::Cursor::new(body.to_string())));
    let answer = RUNTIME.block_on(async {
        let response = Client::builder(TokioExecutor::new()).build_http().request(request.ok()?).await.ok()?;
        serde_json::from_slice::<Value>(&response.into_body().collect().await.ok()?.to_bytes()).ok()
    });
    answer.unwrap_or_default()["value"].take()
}
