//! New records in libvirt's network XML.

use crate::dialects::dns::dnsmasq_server::setting_for;
use crate::dialects::repair::{Edit, Plan, newline_at};
use crate::finding::{NewRecord, Repair};
use crate::formats::xml::{self, Node, children};
use crate::source::File;

const NAMESPACE: &str = "http://libvirt.org/schemas/network/dnsmasq/1.0";

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { record, .. } = repair else { return None };
    let tree = xml::parse(file).ok()?;
    let root = tree.root_element();
    let declared = root.lookup_prefix(NAMESPACE);
    let prefix = declared.unwrap_or("dnsmasq");
    let (section, element) = match record {
        NewRecord::Address { name, address } => {
            let hostname = format!("<hostname>{name}</hostname>");
            let mut hosts = children(root, "dns").flat_map(|dns| children(dns, "host"));
            if let Some(host) = hosts.find(|host| host.attribute("ip") == Some(&address.to_string())) {
                return append(file, host, hostname);
            }
            ("dns", format!("<host ip='{address}'>{hostname}</host>"))
        }
        NewRecord::Service { name, priority, weight, port, target } => {
            let (service, rest) = name.strip_prefix('_')?.split_once("._")?;
            let (protocol, domain) = rest.split_once('.')?;
            let owner = format!("service='{service}' protocol='{protocol}' domain='{domain}'");
            ("dns", format!("<srv {owner} target='{target}' port='{port}' priority='{priority}' weight='{weight}'/>"))
        }
        NewRecord::Wildcard { .. } | NewRecord::Pointer { .. } => {
            ("options", format!("<{prefix}:option value='{}'/>", setting_for(record)))
        }
    };
    match (children(root, section).next(), section, declared) {
        (Some(parent), ..) => append(file, parent, element),
        (None, "dns", _) => append(file, root, format!("<dns>{element}</dns>")),
        (None, _, Some(_)) => append(file, root, format!("<{prefix}:options>{element}</{prefix}:options>")),
        (None, _, None) => {
            let mut plan = append(file, root, format!("<{prefix}:options>{element}</{prefix}:options>"))?;
            let (declaration, at) = (format!("xmlns:{prefix}='{NAMESPACE}'"), root.range().start + "<network".len());
            plan.instruction = format!("Give `<network>` the attribute `{declaration}`, and add to it:");
            plan.edits.insert(0, Edit { span: file.span(at..at), text: format!(" {declaration}") });
            Some(plan)
        }
    }
}

/// Adds a last child, on a line of its own if the others are.
fn append(file: &File, parent: Node<'_, '_>, element: String) -> Option<Plan> {
    let last = parent.last_element_child()?.range();
    let before = &file.text[file.line_at(last.start).span.start()..last.start];
    let newline = newline_at(file, last.start);
    let text = if before.trim().is_empty() { format!("{newline}{before}{element}") } else { element.clone() };
    Some(Plan {
        instruction: format!("Add to `{}`:", file.slice(xml::tag_span(file, parent))),
        lines: vec![element],
        edits: vec![Edit { span: file.span(last.end..last.end), text }],
    })
}
