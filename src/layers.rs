//! Holds the source to its architecture: each folder uses only those before it, and no files import each other in
//! a circle.

use std::collections::{BTreeMap, BTreeSet};

use syn::{UseTree, visit::Visit};

const LAYERS: [&str; 9] = ["api", "report", "health", "fold", "engine", "hubs", "snapshot", "runtime", "cli"];
/// What a hub's folder may use of the others.
const AMONG_HUBS: [(&str, &str); 1] = [("cloudevents", "ocm")];

/// Such as `["engine", "gates"]`.
type Path = Vec<String>;

#[derive(Default)]
struct Imports {
    /// Every path that is written in the file.
    paths: Vec<Path>,
    /// What each name in a `use` stands for.
    names: BTreeMap<String, Path>,
}

impl Imports {
    fn add(&mut self, mut prefix: Path, tree: &UseTree) {
        let (ident, name) = match tree {
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add(prefix.clone(), tree)),
            UseTree::Glob(_) => return self.paths.push(prefix),
            UseTree::Path(path) => return self.add([prefix, vec![path.ident.to_string()]].concat(), &path.tree),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        prefix.push(ident.to_string());
        self.names.insert(name.to_string(), prefix.clone());
        self.paths.push(prefix);
    }
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("test")
            || attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test")
    })
}

impl Visit<'_> for Imports {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(syn::ItemMod { attrs, .. })
            | syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Use(syn::ItemUse { attrs, .. })
                if is_for_tests(attrs) => {}
            syn::Item::Use(item) => self.add(Vec::new(), &item.tree),
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn read_modules() -> BTreeMap<Path, Imports> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root) {
        let file = entry.unwrap().into_path();
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap();
        let Some(stem) = name.strip_suffix(".rs") else { continue };
        let module: Path = stem.trim_end_matches("/mod").split('/').map(str::to_owned).collect();
        if LAYERS.contains(&module[0].as_str()) && !module.iter().any(|part| part == "tests") {
            let mut imports = Imports::default();
            imports.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
            modules.insert(module, imports);
        }
    }
    modules
}

/// The module that defines what the path names, through any re-exports. `None` for another crate's.
fn resolve(modules: &BTreeMap<Path, Imports>, from: &Path, path: &[String]) -> Option<Path> {
    let mut at = from.clone();
    for (position, part) in path.iter().enumerate() {
        let child = [at.clone(), vec![part.clone()]].concat();
        match part.as_str() {
            "crate" => at.clear(),
            "super" => at.truncate(at.len() - 1),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if position == 0 => return None,
            _ => match modules.get(&at)?.names.get(part) {
                Some(reexported) => return resolve(modules, &at, reexported),
                None => break,
            },
        }
    }
    Some(at)
}

fn graph() -> BTreeMap<Path, BTreeSet<Path>> {
    let modules = read_modules();
    let used_by = |(module, imports): (&Path, &Imports)| {
        let used = imports.paths.iter().filter_map(|path| resolve(&modules, module, path));
        (module.clone(), used.filter(|used| used != module).collect())
    };
    modules.iter().map(used_by).collect()
}

#[test]
fn each_layer_uses_only_those_before_it_and_no_hub_uses_another() {
    let layer = |module: &Path| LAYERS.iter().position(|layer| *layer == module[0]);
    let mut faults = Vec::new();
    for (module, all_used) in graph() {
        for used in all_used {
            let is_another_hub = match (&module[..], &used[..]) {
                ([top, ours, ..], [other_top, theirs, ..]) if top == "hubs" && other_top == "hubs" => {
                    ours != theirs && theirs != "works" && !AMONG_HUBS.contains(&(ours, theirs))
                }
                _ => false,
            };
            if layer(&used) > layer(&module) || is_another_hub {
                faults.push(format!("{} uses {}", module.join("::"), used.join("::")));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut graph = graph();
    // A file that uses none of the rest, or that none of them uses, is in no circle.
    loop {
        let before = graph.clone();
        let used: BTreeSet<&Path> = before.values().flatten().collect();
        graph.retain(|module, uses| {
            uses.retain(|other| before.contains_key(other));
            !uses.is_empty() && used.contains(module)
        });
        if graph == before {
            break;
        }
    }
    let is_mutual = |module: &Path, used: &Path| graph[used].contains(module);
    let edges = graph.iter().flat_map(|(module, uses)| uses.iter().map(move |used| (module, used)));
    let pairs: Vec<_> = edges
        .filter(|(module, used)| module < used && is_mutual(module, used))
        .map(|(a, b)| (a.join("::"), b.join("::")))
        .collect();
    assert_eq!(pairs, []);
    assert_eq!(Vec::from_iter(graph.keys().map(|module| module.join("::"))), [""; 0]);
}
