//! `fold` and `health`, on files as people save them. No hub is needed.

use std::process::{Command, Stdio};

use crate::support::*;

fn run(arguments: &[&str]) -> (i32, String, String) {
    outcome(Command::new(STATUSFOLD).args(arguments).output().unwrap())
}

fn dump() -> (String, Vec<Value>) {
    let yaml = std::fs::read_to_string(in_repository("examples/dump.yaml")).unwrap();
    let objects = items(&serde_saphyr::from_str::<Value>(&yaml).unwrap()["items"]).to_vec();
    (yaml, objects)
}

fn fold_bytes(bytes: impl AsRef<[u8]>) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    run(&["fold", "-o", "json", "-f", write_file(folder.path(), "saved.txt", bytes).to_str().unwrap()])
}

#[test]
fn the_example_dump_is_judged_as_of_its_own_time_unless_told_otherwise() {
    let path = in_repository("examples/dump.yaml");
    let (code, said, notes) = run(&["fold", "-f", &path]);
    assert_eq!((code, notes.as_str()), (0, ""));
    insta::assert_snapshot!(said);
    assert!(run(&["fold", "-f", &path, "--now", "2027-01-01T00:00:00Z"]).1.contains("0/4 clusters healthy, 4 unknown"));
}

#[test]
fn every_way_of_saving_a_dump_gives_the_same_result() {
    let (yaml, objects) = dump();
    let crlf = yaml.replace('\n', "\r\n");
    let lines = objects.iter().rev().map(Value::to_string).collect::<Vec<_>>();
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{mark}{crlf}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let forms = [
        format!("{:#}", json!({"apiVersion": "v1", "kind": "List", "items": objects})).into_bytes(),
        json!(objects).to_string().into_bytes(),
        lines.join("\r\n").into_bytes(),
        format!("{}\n---\n{}\n---\n", lines.join("\n---\n"), deployment("unrelated", 1)).into_bytes(),
        format!("\u{feff}{crlf}\r\n---\r\n\u{feff}{crlf}").into_bytes(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
    ];
    let clean = fold_bytes(&yaml);
    assert!(clean.1.contains(r#""ready": "1/4""#) && clean.1.contains("bindingClusters"));
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(fold_bytes(form), clean, "form {number}");
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("more")).unwrap();
    for (number, line) in lines.iter().enumerate() {
        write_file(folder.path(), &format!("more/{number}.JSON"), line);
    }
    for name in ["README.md", "values.yaml"] {
        write_file(folder.path(), name, "not: an object");
    }
    let (code, said, notes) = run(&["fold", "-o", "json", "-f", folder.path().to_str().unwrap()]);
    assert_eq!((code, &said), (0, &clean.1));
    assert!(notes.contains("README.md"), "{notes}");
    let piped = Command::new(STATUSFOLD)
        .args(["fold", "-o", "json", "-f", "-"])
        .stdin(std::fs::File::open(in_repository("examples/dump.yaml")).unwrap())
        .output();
    assert_eq!(outcome(piped.unwrap()), clean);
}

#[test]
fn text_in_another_encoding_is_refused_rather_than_guessed_at() {
    let yaml = dump().0;
    let unmarked_utf16: Vec<u8> = yaml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [[b"# caf\xe9\n", yaml.as_bytes()].concat(), unmarked_utf16, vec![0x1f, 0x8b, 8, 0]] {
        let (code, _, error) = fold_bytes(bytes);
        assert!(code == 2 && error.contains("saved.txt: it is not text in UTF-8"), "{error}");
    }
}

#[test]
fn a_missing_kind_is_named_with_its_cost() {
    let objects: Vec<Value> = dump().1.into_iter().filter(|object| object["kind"] != "ManagedCluster").collect();
    assert_eq!(
        fold_bytes(json!(objects).to_string()).2,
        "note: no managedclusters.clusters.clusternet.io in the input, so every cluster is Unknown\n"
    );
}

#[test]
fn what_a_dump_cannot_say_about_a_rollup_is_named() {
    let labels =
        json!({"metadata": {"labels": {"work.open-cluster-management.io/manifestworkreplicaset": "retail.shop"}}});
    let [work, cluster] = work_and_cluster("OCM", "a", &deployment("web:1", 3), &rollout(3, 3, 1));
    let work = merged(work, labels);
    for (source, code, words) in
        [("OCM", 0, "no manifestworkreplicasets"), ("CloudEvents", 0, "stored status"), ("ocm", 2, "is not one of OCM")]
    {
        let (found, _, notes) = fold_bytes(json!([rollup(source), work, cluster]).to_string());
        assert!(found == code && notes.contains(words), "{source}: {notes}");
    }
}

#[test]
fn a_cluster_whose_clock_runs_ahead_does_not_age_the_others() {
    let mut objects = dump().1;
    let fast = json!({"metadata": {"name": "fast", "managedFields": [{"time": "2026-03-02T10:00:00Z"}]}, "status": {"lastObservedTime": "2026-03-02T12:00:00Z"}});
    let any = objects.iter().find(|object| object["kind"] == "ManagedCluster").unwrap();
    objects.push(merged(merged(any.clone(), json!({"metadata": {"namespace": "fast"}})), fast));
    assert!(fold_bytes(json!(objects).to_string()).1.contains(r#""ready": "1/4""#));
}

#[test]
fn a_commit_that_kubectl_left_unquoted_stays_text() {
    let yaml = "apiVersion: statusfold.io/v1alpha1\nkind: StatusRollup\nspec: {source: OCM, workName: a}\nmetadata:\n  name: a\n  labels:\n    commit: 12e4567\r\n";
    assert!(fold_bytes(yaml).1.contains(r#""commit": "12e4567""#));
    assert!(fold_bytes("a: [12e4567]").2.ends_with("line 1: a number is not finite; put it in quotes\n"));
}

#[test]
fn a_broken_or_hostile_file_is_refused_by_name_and_line_and_is_not_quoted() {
    let laughs: String = (0..40).map(|n| format!("a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1)).collect();
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(40_000));
    let yaml = dump().0;
    for (content, cause) in [
        ("{\n\"kind\": \"hunter2".to_owned(), "line 2: the JSON is cut off"),
        ("kind: List\nsecret: hunter2\n  indented: too far\n".to_owned(), "line 3"),
        (yaml.replace("kind: List", ""), "cut off"),
        (yaml.repeat(2), "a key is repeated"),
        ("[".repeat(100_000), "limit of 128"),
        (format!("a: {}", "[".repeat(100_000)), "limit of 128"),
        (format!("a0: &a0 hunter2\n{laughs}"), "aliases expand"),
        (wide, "aliases expand"),
        ("NAME READY\nshop 1/2".to_owned(), "not a Kubernetes object"),
        (String::new(), "no Kubernetes object"),
        (yaml.replace("config.version: v1", "config.version: 1"), "label without quotes"),
    ] {
        let (code, said, error) = fold_bytes(content);
        assert!(
            code == 2
                && said.is_empty()
                && error.contains("saved.txt")
                && error.contains(cause)
                && !error.contains("hunter2"),
            "{cause}: {error}"
        );
    }
}

#[test]
fn one_object_past_a_limit_is_refused() {
    let service = |spec: String| format!(r#"{{"apiVersion": "v1", "kind": "Service", "spec": {spec}}}"#);
    for (content, cause) in [
        (service(format!("[{}1]", "1,".repeat(300_000))), "line 1: one object is larger than the limit"),
        (format!("# a\n---\nb: {}", "x".repeat(17 << 20)), "line 2: one object is larger than the limit of 16 MiB"),
        (format!("a:\n{}", "- 1\n".repeat(300_000)), "more than the limit of 200000 values"),
    ] {
        let (code, _, error) = fold_bytes(content);
        assert!(code == 2 && error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_long_file_gives_what_a_short_one_does_in_every_layout() {
    let (yaml, mut objects) = dump();
    let expected = fold_bytes(yaml);
    let ballast =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x"}, "data": {"a": "],\\\"".repeat(1000)}});
    objects.extend(vec![ballast; 100]);
    let list = json!({"apiVersion": "v1", "items": objects, "kind": "List"});
    let as_yaml = |value: &Value| serde_saphyr::to_string(value).unwrap();
    let typed_list = |object: &Value| {
        let item = merged(object.clone(), json!({"kind": null, "apiVersion": null}));
        json!({"apiVersion": object["apiVersion"], "items": [item], "kind": format!("{}List", text(&object["kind"]))})
    };
    for content in [
        list.to_string(),
        format!("{list:#}"),
        format!("{:#}", list["items"]),
        objects.iter().map(|object| format!("{object}\n")).collect(),
        objects.iter().map(|object| format!("---\n{object:#}\n")).collect(),
        objects.iter().map(|object| format!("{:#}", typed_list(object))).collect(),
        as_yaml(&list),
        as_yaml(&list).replace('\n', "\r\n"),
        as_yaml(&list["items"]),
        objects.iter().map(|object| format!("---\n{}", as_yaml(&typed_list(object)))).collect(),
    ] {
        assert_eq!(fold_bytes(content.clone()), expected, "{}", &content[..60]);
    }

    let pretty = format!("{list:#}");
    let cut_off = pretty.rsplit_once("\n  ],").unwrap().0;
    assert!(fold_bytes(cut_off).2.contains(&format!("line {}: the JSON is cut off", cut_off.lines().count())));
    assert!(fold_bytes(as_yaml(&list).replace("kind: List", "")).2.contains("cut off"));
}

#[test]
fn health_prints_a_line_per_object_and_tries_a_rule() {
    let widgets = in_repository("examples/widgets.yaml");
    let rule = in_repository("examples/rules/widget.yaml");
    assert_eq!(
        run(&["health", "-f", &widgets, "--rules", &rule, "-o", "json"]).1,
        r#"{"kind":"Widget","name":"left","health":"Healthy","reason":"","message":""}
{"kind":"Widget","name":"right","health":"Progressing","reason":"StatusNotReady","message":"Serving, 1 spinning"}
"#
    );
    let folder = tempfile::tempdir().unwrap();
    for (wrong, right, cause) in
        [("faild:", "failed:", "unknown field spec.faild"), ("== ==", "==", "inProgress: line 1")]
    {
        let broken =
            write_file(folder.path(), "rule.yaml", std::fs::read_to_string(&rule).unwrap().replace(right, wrong));
        let (code, _, error) = run(&["health", "-f", &widgets, "--rules", broken.to_str().unwrap()]);
        assert!(code == 2 && error.contains(cause), "{error}");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(STATUSFOLD)
        .args(["fold", "-f", &in_repository("examples/dump.yaml")])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output();
    assert_eq!(outcome(output.unwrap()), (0, String::new(), String::new()));
}
