//! A crate's source as modules, the names that each one holds, and every path that it writes.

use std::collections::BTreeMap;

use syn::buffer::{Cursor, TokenBuffer};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// The segments of a path. A module's own path counts from the crate's root.
pub type Segments = Vec<String>;

#[derive(Debug, Default)]
pub struct Module {
    pub file: String,
    pub is_test: bool,
    pub names: Vec<Name>,
}

/// Something that an item or a `use` puts into a module.
#[derive(Debug)]
pub struct Name {
    /// `*` for a glob.
    pub name: String,
    /// What a `use` refers to, as written. `None` for an item that is defined here.
    pub import: Option<Segments>,
    pub is_public: bool,
}

/// A path as it is written, in a `use`, in code, in a macro's arguments or in an attribute.
#[derive(Debug)]
pub struct Mention {
    pub module: Segments,
    /// A glob ends in `*`.
    pub path: Segments,
    pub is_reexport: bool,
    pub is_test: bool,
}

#[derive(Debug, Default)]
pub struct Source {
    pub modules: BTreeMap<Segments, Module>,
    pub mentions: Vec<Mention>,
}

impl Source {
    /// Follows the `mod` declarations from `main.rs`. `read` gives the text of a file under `src`.
    pub fn parse(read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut parser = Parser { read, source: Self::default(), module: Vec::new(), is_test: false };
        parser.parse_file(&["main.rs".to_owned()]);
        parser.source
    }
}

struct Parser<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    source: Source,
    module: Segments,
    is_test: bool,
}

impl Parser<'_> {
    fn parse_file(&mut self, candidates: &[String]) {
        let (file, text) = (candidates.iter().find_map(|file| Some((file, (self.read)(file)?))))
            .unwrap_or_else(|| panic!("none of {candidates:?} exists"));
        self.add_module(file.clone());
        self.visit_file(&syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}")));
    }

    fn add_module(&mut self, file: String) {
        self.source
            .modules
            .insert(self.module.clone(), Module { file, is_test: self.is_test, names: Vec::new() });
    }

    fn add_name(&mut self, name: String, import: Option<Segments>, is_public: bool) {
        self.source.modules.get_mut(&self.module).unwrap().names.push(Name { name, import, is_public });
    }

    fn mention(&mut self, path: Segments, is_reexport: bool) {
        self.source.mentions.push(Mention {
            module: self.module.clone(),
            path,
            is_reexport,
            is_test: self.is_test,
        });
    }

    fn add_use(&mut self, tree: &UseTree, prefix: &[String], is_public: bool) {
        let join = |last: String| {
            if last == "self" && !prefix.is_empty() { prefix.to_vec() } else { [prefix, &[last]].concat() }
        };
        let (path, alias) = match tree {
            UseTree::Path(path) => return self.add_use(&path.tree, &join(path.ident.to_string()), is_public),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, prefix, is_public));
            }
            UseTree::Name(name) => (join(name.ident.to_string()), None),
            UseTree::Rename(rename) => (join(rename.ident.to_string()), Some(rename.rename.to_string())),
            UseTree::Glob(_) => (join("*".into()), None),
        };
        self.add_name(alias.unwrap_or_else(|| path[path.len() - 1].clone()), Some(path.clone()), is_public);
        self.mention(path, is_public);
    }

    /// Finds the paths in tokens that have no grammar of their own. `prefix` is what stands before a `::{`.
    fn scan(&mut self, mut cursor: Cursor, prefix: &[String]) {
        while let Some((_, next)) = cursor.token_tree() {
            let mut path = prefix.to_vec();
            if let Some((inside, ..)) = cursor.any_group() {
                self.scan(inside, &[]);
            } else if let Some((literal, _)) = cursor.literal() {
                // serde names functions in strings.
                let text = literal.to_string();
                if text.starts_with("\"crate::") || text.starts_with("\"super::") {
                    self.mention(text.trim_matches('"').split("::").map(String::from).collect(), false);
                }
            }
            let mut rest = next;
            while let Some((ident, after)) = cursor.ident() {
                path.push(ident.to_string());
                rest = after;
                let Some(after) = after_colon(after).and_then(after_colon) else { break };
                (cursor, rest) = (after, after);
                if let Some((inside, _, _, after)) = cursor.any_group() {
                    self.scan(inside, &path);
                    rest = after;
                }
            }
            if path.len() > prefix.len() {
                self.mention(path, false);
            }
            cursor = rest;
        }
    }

    /// Runs `visit` as test code if the attributes say so.
    fn under(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let is_for_tests = |attribute: &Attribute| {
            attribute.path().is_ident("cfg")
                && attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test")
        };
        let was_test = self.is_test;
        self.is_test |= attributes.iter().any(is_for_tests);
        visit(self);
        self.is_test = was_test;
    }
}

fn after_colon(cursor: Cursor) -> Option<Cursor> {
    cursor.punct().filter(|(punct, _)| punct.as_char() == ':').map(|(_, after)| after)
}

fn is_public(visibility: &Visibility) -> bool {
    !matches!(visibility, Visibility::Inherited)
}

impl<'ast> Visit<'ast> for Parser<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let (attributes, defined) = match item {
            Item::Const(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Enum(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Fn(item) => (&item.attrs, Some((&item.sig.ident, is_public(&item.vis)))),
            Item::Static(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Struct(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Trait(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Type(item) => (&item.attrs, Some((&item.ident, is_public(&item.vis)))),
            Item::Macro(item) => (&item.attrs, item.ident.as_ref().map(|ident| (ident, true))),
            Item::Impl(item) => (&item.attrs, None),
            Item::Mod(item) => (&item.attrs, None),
            Item::Use(item) => (&item.attrs, None),
            _ => return visit::visit_item(self, item),
        };
        if let Some((ident, is_public)) = defined {
            self.add_name(ident.to_string(), None, is_public);
        }
        self.under(attributes, |parser| visit::visit_item(parser, item));
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.under(&item.attrs, |parser| visit::visit_impl_item_fn(parser, item));
    }

    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        let parent_file = self.source.modules[&self.module].file.clone();
        self.module.push(item.ident.to_string());
        if let Some((_, items)) = &item.content {
            self.add_module(parent_file);
            items.iter().for_each(|item| self.visit_item(item));
        } else {
            let stem = self.module.join("/");
            self.parse_file(&[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
        }
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        self.add_use(&item.tree, &[], is_public(&item.vis));
    }

    /// `pub(super)` and `pub(in path)` use nothing.
    fn visit_visibility(&mut self, _: &'ast Visibility) {}

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect(), false);
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let mut path: Segments = call.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if let [name] = &mut path[..] {
            name.push('!');
        }
        self.mention(path, false);
        self.scan(TokenBuffer::new2(call.tokens.clone()).begin(), &[]);
    }

    fn visit_meta_list(&mut self, list: &'ast syn::MetaList) {
        self.visit_path(&list.path);
        self.scan(TokenBuffer::new2(list.tokens.clone()).begin(), &[]);
    }
}
