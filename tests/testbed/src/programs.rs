//! Finds the programs that the testbed runs, fetching them into the user's cache folder if need be.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const CONTROL_PLANE: [&str; 3] = ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd"];
const ENVTEST: &str =
    "https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v1.34.1/envtest-v1.34.1";

/// `etcd`, `kube-apiserver` or `kubectl`: from `KUBEBUILDER_ASSETS`, conda-forge, or the Kubernetes project's archive.
pub fn required(name: &str) -> PathBuf {
    in_assets(name).or_else(|| from_conda("control-plane", &CONTROL_PLANE, name)).unwrap_or_else(|| {
        let (platform, sha512) = archive_for_this_platform();
        let folder = cached("envtest-1.34.1", |folder| unpack(&format!("{ENVTEST}-{platform}.tar.gz"), sha512, folder));
        let folder = folder.unwrap_or_else(|error| {
            panic!("cannot get {name}: {error}. Install micromamba, or set KUBEBUILDER_ASSETS")
        });
        folder.join("controller-tools/envtest").join(name)
    })
}

/// A program that only some tests need, with its conda-forge package. If it cannot be had, this says
/// so and the test should return; under `CI=true` it fails instead.
pub fn optional(name: &str, package: &str) -> Option<PathBuf> {
    let found = in_assets(name)
        .or_else(|| from_conda(package.trim_end_matches(|c: char| !c.is_ascii_alphabetic()), &[package], name));
    found.or_else(|| {
        skip(&format!("{name} comes from conda-forge; install micromamba, or put it in KUBEBUILDER_ASSETS"))
    })
}

/// The same for a program that is never fetched, but looked for on `PATH`.
pub fn installed(name: &str) -> Option<PathBuf> {
    let found = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.exists());
    found.or_else(|| skip(&format!("{name} is not installed")))
}

fn skip(why: &str) -> Option<PathBuf> {
    assert!(env::var("CI").as_deref() != Ok("true"), "{why}");
    // Straight to the terminal, since the harness hides what a passing test prints.
    let line = format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or(""));
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    None
}

fn in_assets(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("KUBEBUILDER_ASSETS")?).join(name)).filter(|path| path.exists())
}

fn from_conda(folder: &str, packages: &[&str], name: &str) -> Option<PathBuf> {
    let prefix = cached(folder, |prefix| {
        let is_installed = |tool: &&str| Command::new(tool).arg("--version").output().is_ok();
        let tool = ["micromamba", "mamba", "conda"].into_iter().find(is_installed).ok_or("no conda")?;
        eprintln!("fetching {} from conda-forge", packages.join(" "));
        let created = run(Command::new(tool)
            .args(["create", "-y", "-q", "--override-channels", "-c", "conda-forge", "-p"])
            .arg(prefix)
            .args(packages));
        created.inspect_err(|error| eprintln!("{error}"))
    });
    let prefix = prefix.ok()?;
    ["bin", "sbin"].into_iter().map(|bin| prefix.join(bin).join(name)).find(|path| path.exists())
}

/// A folder that `fill` has completed, now or before. Other threads and processes wait for it.
fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<(), String>) -> Result<PathBuf, String> {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache");
    let root = env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("statusfold");
    let lock = fs::create_dir_all(&root).and_then(|()| fs::File::create(root.join(format!("{name}.lock"))));
    let _lock =
        lock.and_then(|file| file.lock().map(|()| file)).map_err(|error| format!("{}: {error}", root.display()))?;
    let folder = root.join(name);
    if !folder.join(".complete").exists() {
        let _ = fs::remove_dir_all(&folder);
        fill(&folder)?;
        fs::write(folder.join(".complete"), "").map_err(|error| error.to_string())?;
    }
    Ok(folder)
}

fn unpack(url: &str, sha512: &str, folder: &Path) -> Result<(), String> {
    let archive = folder.join("archive.tar.gz");
    run(Command::new("curl")
        .args(["--fail", "--silent", "--show-error", "--location", "--create-dirs", "--output"])
        .arg(&archive)
        .arg(url))?;
    let found = hex_sha512(&fs::read(&archive).map_err(|error| error.to_string())?);
    if found != sha512 {
        return Err(format!("{url} has the SHA-512 {found}, not {sha512}"));
    }
    run(Command::new("tar").arg("-xzf").arg(&archive).arg("-C").arg(folder))?;
    fs::remove_file(archive).map_err(|error| error.to_string())
}

fn hex_sha512(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA512, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))
}

/// From `envtest-releases.yaml` in kubernetes-sigs/controller-tools.
fn archive_for_this_platform() -> (&'static str, &'static str) {
    match (env::consts::OS, env::consts::ARCH) {
        ("macos", "x86_64") => (
            "darwin-amd64",
            "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
        ),
        ("macos", "aarch64") => (
            "darwin-arm64",
            "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
        ),
        ("linux", "x86_64") => (
            "linux-amd64",
            "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
        ),
        ("linux", "aarch64") => (
            "linux-arm64",
            "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
        ),
        other => panic!("there is no control plane archive for {other:?}; set KUBEBUILDER_ASSETS"),
    }
}

#[test]
fn an_archive_is_unpacked_only_if_its_checksum_is_right() {
    let scratch = tempfile::tempdir().unwrap();
    let archive = scratch.path().join("a.tar.gz");
    let good = scratch.path().join("good");
    let bad = scratch.path().join("bad");
    fs::write(scratch.path().join("etcd"), "program").unwrap();
    run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(scratch.path()).arg("etcd")).unwrap();
    let url = format!("file://{}", archive.display());

    unpack(&url, &hex_sha512(&fs::read(&archive).unwrap()), &good).unwrap();
    let refusal = unpack(&url, "00", &bad).unwrap_err();

    assert_eq!(fs::read_to_string(good.join("etcd")).unwrap(), "program");
    assert!(refusal.contains("SHA-512") && !bad.join("etcd").exists());
}
