//! One document of a plan's machines and records, in terms that no provider owns.

use super::machines::{self, Machine};
use super::words::CONTROL_PLANE;
use super::{listed, records};
use crate::expand::emit::{self, Keys};
use crate::expand::terraform::evaluator::Plan;
use crate::expand::terraform::values::object;
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::limits;

pub struct Facts {
    pub text: Traced,
    /// Two roots that each make a control plane are two sites.
    pub has_control_plane: bool,
}

impl Facts {
    pub const NAME: &str = "terraform-resources.yaml";

    /// None if there is nothing to say.
    pub fn of(plan: &Plan<'_>) -> Option<Self> {
        let mut unseen = Vec::new();
        let mut machines = machines::all(plan, &mut unseen);
        let is_identified =
            |machine: &Machine| machine.has_address() || machine.macs.iter().any(|mac| !mac.is_unknown());
        if !machines.iter().any(|machine| machine.role.is_some() && is_identified(machine)) {
            // Each of these is often made from the one before, so only one of them counts.
            let mut lists = [&plan.variables, &plan.locals, &plan.arguments]
                .into_iter()
                .map(|values| listed::machines(values, &plan.variables));
            if let Some(listed) = lists.find(|listed| !listed.is_empty()) {
                machines.retain(is_identified);
                machines.extend(listed);
            }
        }
        let mut records = records::all(plan).unwrap_or_default();
        if !records.is_empty() {
            records.extend(plan.unseen.iter().map(|hole| object([("name", hole.clone().into())])));
        } else if unseen.is_empty() && !machines.iter().any(|machine| machine.role.is_some() || is_identified(machine))
        {
            return None;
        }
        let has_control_plane =
            machines.iter().any(|machine| machine.role.as_ref().is_some_and(|role| role.as_str() == CONTROL_PLANE));
        let lists = [
            ("machines", machines.into_iter().map(Machine::into_value).collect()),
            ("unknown-machines", unseen.into_iter().map(Value::from).collect()),
            ("records", records),
        ];
        let lists = lists
            .into_iter()
            .filter(|(_, items): &(_, Vec<_>)| !items.is_empty())
            .map(|(key, items)| (key, items.into_iter().collect()));
        let document = object([("terraform-resources", object(lists))]);
        Some(Self {
            text: emit::yaml(&document, Keys::AsWritten, limits::FILE_BYTES as usize).ok()?,
            has_control_plane,
        })
    }
}
