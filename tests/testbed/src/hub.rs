//! The control plane, and blocking calls to it.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output},
    sync::{Condvar, Mutex, PoisonError},
    time::Duration,
};

use http_body_util::BodyExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use crate::{Process, RUNTIME, free_port, objects::path_of, process::remove_at_exit, programs, until};

/// An API server takes some 400 MiB, however many cores the tests run on.
const MAX_HUBS: usize = 4;
static RUNNING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

/// etcd and kube-apiserver with Clusternet's stock CRDs. It knows the tokens `admin`, `controller` and `nobody`.
pub struct Hub {
    apiserver: Option<Process>,
    _etcd: Process,
    _janitor: Child,
    _seat: Seat,
    folder: tempfile::TempDir,
    apiserver_port: u16,
    etcd_port: u16,
    api: Api,
}

/// The administrator's client.
#[derive(Clone)]
pub struct Api {
    pub(crate) client: kube::Client,
    /// The name in `managedFields`.
    manager: &'static str,
}

struct Seat;

impl Seat {
    fn take() -> Self {
        let running = RUNNING.0.lock().unwrap_or_else(PoisonError::into_inner);
        *RUNNING.1.wait_while(running, |running| *running >= MAX_HUBS).unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        *RUNNING.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        RUNNING.1.notify_one();
    }
}

impl std::ops::Deref for Hub {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Hub {
    /// Returns when it is ready.
    pub fn start() -> Self {
        let seat = Seat::take();
        let folder = tempfile::Builder::new().prefix("statusfold-hub-").tempdir().expect("a folder");
        let at = folder.path();
        let apiserver_port = free_port();
        let etcd_port = free_port();
        let write = |name: &str, text: &str| fs::write(at.join(name), text).expect("a file");
        let serving = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).expect("a certificate");
        write("tls.crt", &serving.cert.pem());
        write("tls.key", &serving.signing_key.serialize_pem());
        write(
            "tokens.csv",
            "admin,admin,1,\"system:masters\"\ncontroller,controller,2,\"system:masters\"\nnobody,nobody,3\n",
        );
        let rules = json!([{"level": "None", "users": ["admin", "system:apiserver"]}, {"level": "Metadata"}]);
        write("audit.json", &json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules}).to_string());

        let client_url = format!("http://127.0.0.1:{etcd_port}");
        let flags = [
            format!("--data-dir={}/etcd", at.display()),
            format!("--listen-client-urls={client_url}"),
            format!("--advertise-client-urls={client_url}"),
            format!("--listen-peer-urls=http://127.0.0.1:{}", free_port()),
        ];
        let etcd = Process::spawn(programs::required("etcd"), flags, &at.join("etcd.log"));
        let api = Api::connect(&write_kubeconfig(at, &format!("https://127.0.0.1:{apiserver_port}"), "admin"));
        let mut hub = Self {
            apiserver: None,
            _etcd: etcd,
            _janitor: remove_at_exit(at),
            _seat: seat,
            folder,
            apiserver_port,
            etcd_port,
            api,
        };
        hub.start_apiserver();
        hub.apply_crds(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crds"));
        hub
    }

    /// Kills the API server.
    pub fn stop_apiserver(&mut self) {
        self.apiserver = None;
    }

    /// Returns when it is ready.
    pub fn start_apiserver(&mut self) {
        let flags = "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --authorization-mode=RBAC \
            --service-account-issuer=https://kubernetes.default.svc --service-cluster-ip-range=10.96.0.0/16 \
            --disable-admission-plugins=ServiceAccount --tls-cert-file=@/tls.crt --tls-private-key-file=@/tls.key \
            --service-account-key-file=@/tls.crt --service-account-signing-key-file=@/tls.key --token-auth-file=@/tokens.csv \
            --audit-policy-file=@/audit.json --audit-log-path=@/audit.log";
        let mut flags: Vec<String> =
            flags.split_whitespace().map(|flag| flag.replace('@', &self.folder().to_string_lossy())).collect();
        flags.extend([
            format!("--secure-port={}", self.apiserver_port),
            format!("--etcd-servers=http://127.0.0.1:{}", self.etcd_port),
        ]);
        let mut apiserver =
            Process::spawn(programs::required("kube-apiserver"), flags, &self.folder().join("apiserver.log"));
        until(200, || {
            assert!(apiserver.exit_code().is_none(), "kube-apiserver ended: {}", apiserver.log());
            self.call("GET", "/readyz", &Value::Null).0
        });
        self.apiserver = Some(apiserver);
    }

    /// Scratch space that goes with the hub.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The path of a kubeconfig with this token.
    pub fn kubeconfig(&self, token: &str) -> PathBuf {
        write_kubeconfig(self.folder(), &format!("https://127.0.0.1:{}", self.apiserver_port), token)
    }

    /// Runs a program as the administrator.
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Output {
        self.command(program).args(arguments).output().expect("the program")
    }

    /// A program that will talk to this hub as the administrator.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("KUBECONFIG", self.kubeconfig("admin")).env("KUBECACHEDIR", self.folder().join("cache"));
        command
    }

    /// What `kubectl` prints. It must succeed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        let output = self.run(programs::required("kubectl"), arguments);
        assert!(output.status.success(), "kubectl {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Applies a file or folder of CRDs, and waits until all are served.
    pub fn apply_crds(&self, path: &Path) {
        self.kubectl(&["apply", "--server-side", "-f", &path.to_string_lossy()]);
        let is_established = |crd: &Value| {
            crd["status"]["conditions"]
                .as_array()
                .is_some_and(|all| all.iter().any(|c| c["type"] == "Established" && c["status"] == "True"))
        };
        until(true, || {
            self.items("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").iter().all(is_established)
        });
    }

    /// Verb, resource and code of every request so far by anyone but the administrator.
    pub fn requests(&self) -> Vec<(String, String, u64)> {
        let log = fs::read_to_string(self.folder().join("audit.log")).unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events
            .map(|e| {
                (text(&e["verb"]), text(&e["objectRef"]["resource"]), e["responseStatus"]["code"].as_u64().unwrap_or(0))
            })
            .collect()
    }

    /// How many of those tried to write this resource.
    pub fn writes(&self, resource: &str) -> usize {
        self.requests()
            .iter()
            .filter(|(verb, of, _)| of == resource && !["get", "list", "watch"].contains(&verb.as_str()))
            .count()
    }
}

/// Writes a kubeconfig into `folder`, unless it is there already.
pub(crate) fn write_kubeconfig(folder: &Path, server: &str, token: &str) -> PathBuf {
    let path = folder.join(format!(
        "kubeconfig-{}-{}",
        &token[..token.len().min(10)],
        server.rsplit(':').next().unwrap_or_default()
    ));
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "hub",
        "clusters": [{"name": "hub", "cluster": {"server": server, "certificate-authority": folder.join("tls.crt")}}],
        "users": [{"name": "user", "user": {"token": token}}],
        "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "user", "namespace": "default"}}],
    });
    if !path.exists() {
        fs::write(&path, config.to_string()).expect("a kubeconfig");
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).expect("a kubeconfig");
    }
    path
}

impl Api {
    pub(crate) fn connect(kubeconfig: &Path) -> Self {
        let client = RUNTIME.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).expect("a kubeconfig");
            let mut config =
                kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.expect("a config");
            config.proxy_url = None;
            kube::Client::try_from(config).expect("a client")
        });
        Self { client, manager: "kubectl" }
    }

    /// The same client under another field manager.
    pub fn as_manager(&self, manager: &'static str) -> Self {
        Self { manager, client: self.client.clone() }
    }

    /// The code is 0 if there was no answer. An array is sent as a JSON Patch, an object as a merge patch.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let content_type = match method {
            "PATCH" if body.is_array() => "application/json-patch+json",
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type)
            .header("user-agent", self.manager);
        let request = request
            .body(if body.is_null() { Vec::new() } else { body.to_string().into_bytes() }.into())
            .expect("a request");
        let exchange = async {
            let response = self.client.send(request).await.ok()?;
            let code = response.status().as_u16();
            Some((
                code,
                serde_json::from_slice(&response.into_body().collect().await.ok()?.to_bytes()).unwrap_or_default(),
            ))
        };
        RUNTIME
            .block_on(async { tokio::time::timeout(Duration::from_secs(60), exchange).await.ok().flatten() })
            .unwrap_or_default()
    }

    /// The same, but it must succeed.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let (code, reply) = self.call(method, path, body);
        assert!((200..300).contains(&code), "{method} {path}: {code} {}", reply["message"]);
        reply
    }

    /// The object, or a `Status` if there is none.
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, &Value::Null).1
    }

    /// The items of a collection.
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().cloned().unwrap_or_default()
    }

    /// Patches an object or subresource.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: Value) -> Value {
        self.send("PATCH", path, &patch)
    }

    /// Deletes an object.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.send("DELETE", path, &Value::Null);
    }

    /// Creates an object, with its namespace if need be, and then its status if it has one.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        let path = path_of(object);
        let collection = path.rsplit_once('/').map_or("", |(collection, _)| collection);
        let (code, mut created) = self.call("POST", collection, object);
        if code != 201 {
            self.call("POST", "/api/v1/namespaces", &json!({"metadata": {"name": object["metadata"]["namespace"]}}));
            created = self.send("POST", collection, object);
        }
        if object["status"].is_null() {
            created
        } else {
            self.as_manager("agent").patch(&format!("{path}/status"), json!({"status": object["status"]}))
        }
    }
}
