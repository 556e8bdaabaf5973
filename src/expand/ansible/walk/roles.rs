//! Roles, and their variables.

use std::rc::Rc;

use super::state::{Place, Walk};
use crate::expand::ansible::scope::Scope;
use crate::expand::ansible::tasks::{arguments, one_or_more};
use crate::formats::inventory::{Assignment, Data};
use crate::source::limits;
use crate::source::paths::join;

impl Walk<'_, '_, '_> {
    /// Adds a role's `defaults` and `vars`, from the files that `choice` names if it names any.
    pub(super) fn add_role_variables(&mut self, role: &str, choice: Option<&Data>, scope: &mut Scope) {
        for (folder, layers) in [("defaults", &mut scope.defaults), ("vars", &mut scope.layers)] {
            let stem = choice.and_then(|choice| choice.get(&format!("{folder}_from"))?.as_str()).unwrap_or("main");
            for file in self.repository.tree.variable_files(&join(role, &format!("{folder}/{stem}"))) {
                let variables = self.repository.variables(file);
                scope.is_open |= variables.is_none();
                layers.extend(variables);
            }
        }
    }

    /// Every task of a play sees the variables of all its roles, and a role sees those of its dependencies.
    pub(super) fn add_variables_of_roles(&mut self, roles: &[Data], place: &mut Place) {
        let (defaults, layers) = (place.scope.defaults.len(), place.scope.layers.len());
        for role in roles {
            if let Some(folder) = self.role_folder(role, place) {
                self.add_role_variables(&folder, None, &mut place.scope);
            }
        }
        self.repository.join_layers(&mut place.scope.defaults, defaults);
        self.repository.join_layers(&mut place.scope.layers, layers);
    }

    fn role_folder(&mut self, role: &Data, place: &Place) -> Option<String> {
        let name = self.text(role.get("role").or(role.get("name")).unwrap_or(role), place);
        self.repository.role_folder(&name, &place.folders[1])
    }

    /// An entry of `roles` or of `dependencies`.
    pub(super) fn listed_role(&mut self, role: &Data, places: &[Place]) {
        let is_parameter = |(key, _): &&Assignment| !matches!(&*key.value, "role" | "name" | "when" | "tags" | "vars");
        let parameters = Self::parameters(role.entries().iter().filter(is_parameter));
        let variables = role.get("vars").map(|variables| Self::parameters(&arguments(variables)));
        let mut places = places.to_vec();
        for place in &mut places {
            place.scope.parameters.push(parameters.clone());
            place.scope.layers.extend(variables.clone());
        }
        self.guarded(one_or_more(role.get("when")), places, false, |walk, places| walk.role(role, places, false));
    }

    /// The later tasks of the play see the variables of one that `is_public`.
    pub(super) fn role(&mut self, role: &Data, places: &[Place], is_public: bool) {
        let first = places.iter().find(|place| !place.is_skipped).unwrap_or(&places[0]);
        let is_within_bounds = first.folders.len() < 2 * limits::INCLUDE_DEPTH && self.spend(1, role.span);
        if let Some(folder) = self.role_folder(role, first).filter(|_| is_within_bounds) {
            self.role_in(folder, role, places, is_public);
        }
    }

    pub(super) fn role_in(&mut self, folder: String, role: &Data, places: &[Place], is_public: bool) {
        let first = places.iter().find(|place| !place.is_skipped).unwrap_or(&places[0]);
        let entry = role.get("tasks_from").map_or("main".to_owned(), |name| self.text(name, first));
        let (tree, matters, mut places) = (self.repository.tree, !first.is_skipped, places.to_vec());
        let metas: Vec<_> =
            tree.variable_files(&join(&folder, "meta/main")).iter().map(|it| self.read(it, matters)).collect();
        let dependencies = metas.first().map(|meta| one_or_more(meta.get("dependencies"))).unwrap_or_default();
        for place in &mut places {
            self.add_variables_of_roles(dependencies, place);
            self.add_role_variables(&folder, Some(role), &mut place.scope);
            place.folders.push(folder.clone());
        }
        if is_public && matters {
            let mut own = Scope::new(&self.hosts, "");
            self.add_role_variables(&folder, Some(role), &mut own);
            for (exported, layers) in self.exported.iter_mut().zip([own.defaults, own.layers]) {
                exported.retain(|layer| !layers.iter().any(|own| Rc::ptr_eq(own, layer)));
                exported.extend(layers);
            }
        }
        dependencies.iter().for_each(|role| self.listed_role(role, &places));
        for file in tree.variable_files(&join(&folder, &format!("tasks/{entry}"))) {
            self.include(file, places.clone());
        }
    }
}
