//! From a path as it is written to what it names, through imports, renames, globs and re-exports.

use super::source::{Name, Segments, Source};

#[derive(Debug, PartialEq)]
pub enum Target {
    Module(Segments),
    /// An item that is defined in this module.
    ItemOf(Segments),
    /// Another crate's item by its full path, or a local variable.
    Outside(Segments),
}

/// What `path` names when it is written in `module`.
pub fn resolve(source: &Source, module: &[String], path: &[String]) -> Target {
    Resolver { source, following: Vec::new() }.resolve(module, path)
}

struct Resolver<'a> {
    source: &'a Source,
    /// The imports that are being followed, so that none is followed into itself.
    following: Vec<&'a Name>,
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, from: &[String], path: &[String]) -> Target {
        let mut module = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let rest = &path[index + 1..];
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" | "*" => {}
                name => match self.find(&module, from, name, rest.is_empty()) {
                    Some(Target::Module(inner)) => module = inner,
                    Some(Target::Outside(start)) => return Target::Outside([&start, rest].concat()),
                    Some(item) => return item,
                    None if index == 0 => return Target::Outside(path.to_vec()),
                    // A macro has made it.
                    None => break,
                },
            }
        }
        Target::Module(module)
    }

    /// Looks `name` up in `module`. A function may share its name with a module, and only the last
    /// segment of a path can mean the function.
    fn find(&mut self, module: &[String], from: &[String], name: &str, is_last: bool) -> Option<Target> {
        let child = [module, &[name.to_owned()]].concat();
        let child = self.source.modules.contains_key(&child).then_some(Target::Module(child));
        if child.is_some() && !is_last {
            return child;
        }
        let names = &self.source.modules[module].names;
        let usable: Vec<&'a Name> = (names.iter())
            .filter(|entry| {
                (entry.name == name || entry.name == "*") && (entry.is_public || from.starts_with(module))
            })
            .filter(|entry| !self.following.iter().any(|followed| std::ptr::eq(*followed, *entry)))
            .collect();
        if let Some(entry) = usable.iter().find(|entry| entry.name == name) {
            return match &entry.import {
                Some(path) => self.follow(entry, |resolver| Some(resolver.resolve(module, path))),
                None => Some(Target::ItemOf(module.to_vec())),
            };
        }
        let through_glob = |glob: &&'a Name| {
            self.follow(glob, |resolver| {
                let path = glob.import.as_ref()?;
                // Globs are not looked for through other globs, which would take factorial time.
                let depth = resolver.following.len();
                resolver.following.extend(&usable);
                let target = resolver.resolve(module, path);
                resolver.following.truncate(depth);
                let Target::Module(inner) = target else { return None };
                resolver.find(&inner, module, name, is_last)
            })
        };
        usable.iter().find_map(through_glob).or(child)
    }

    fn follow(&mut self, entry: &'a Name, step: impl FnOnce(&mut Self) -> Option<Target>) -> Option<Target> {
        self.following.push(entry);
        let target = step(self);
        self.following.pop();
        target
    }
}
