//! The classes `Service_TCP`, `Service_L4`, `Service_HTTP` and their like.

use rustc_hash::FxHashMap;

use super::declaration::{Declaration, Object, Path, Pointee, full_name, is_false, place, text};
use crate::dialects::balancer::bigip::address;
use crate::dialects::balancer::bigip::device::{Choice, Virtual, steers};
use crate::formats::yaml::Node;
use crate::source::Spanned;

pub(super) struct Services<'d, 'a> {
    pub declaration: &'d Declaration<'a>,
    /// The index of each pool, by that of its object.
    pub pools: FxHashMap<usize, usize>,
}

impl<'a> Services<'_, 'a> {
    /// Empty for an object of another class. An HTTPS service may make a second virtual server.
    pub fn read(&self, path: Path<'a>, object: &Object<'a>) -> Vec<Virtual<'a>> {
        let (node, class) = (&object.entry.value, object.class);
        let default_port = match class.value {
            "Service_HTTP" => "80",
            "Service_HTTPS" => "443",
            "Service_TCP" | "Service_L4" | "Service_Generic" | "Service_UDP" => "",
            _ => return Vec::new(),
        };
        let says = |key, value| place(node, key).filter(|_| node.get(key).and_then(Node::raw) == Some(value));
        if says("virtualType", "internal").is_some() {
            return Vec::new();
        }
        let (is_http, is_https) = (!default_port.is_empty(), class.value == "Service_HTTPS");
        let disabled = object.off.or(is_false(node, "enable")).or(says("adminState", "disable"));
        let udp = says("layer4", "udp").or((class.value == "Service_UDP").then_some(class.span));
        let ports = node
            .get("virtualPort")
            .map_or(vec![class.span.holding(default_port)], |own| self.listed(own, "ports", path));
        let persistence = node.entry("persistenceMethods");
        let mut server = Virtual {
            name: full_name(path),
            span: Some(object.entry.key.span),
            ports: ports.into_iter().map(|port| port.map(address::ports)).collect(),
            is_confined: ["allowVlans", "rejectVlans", "sourceAddress"].iter().any(|key| node.get(key).is_some()),
            off: (disabled.map(|span| span.holding("this disables the service")))
                .or(udp.map(|span| span.holding("this service does not take TCP"))),
            choice: node.get("pool").map(|pointer| pointer.span.holding(self.choice(pointer, path))),
            script: place(node, "policyEndpoint").or(place(node, "include")),
            ends_tls: is_https.then_some(class.span).or(place(node, "serverTLS")),
            adds_tls: place(node, "clientTLS"),
            reads_http: is_http.then_some(class.span),
            sticky: match persistence {
                Some(entry) => entry.value.items().first().map(|method| method.span),
                None => (class.value != "Service_Generic").then_some(class.span),
            },
            keeps_source: says("snat", "none"),
            keeps_address: is_false(node, "translateServerAddress"),
            keeps_port: is_false(node, "translateServerPort"),
            ..Virtual::default()
        };
        for pointer in node.list_at("iRules") {
            let script = self.declaration.target(pointer, path).and_then(|rule| rule.get("iRule")?.raw());
            if matches!(self.declaration.follow(pointer, path), Pointee::Outside("/Common/_sys_https_redirect")) {
                server.choice = Some(pointer.span.holding(Choice::Redirect));
            } else if script.is_none_or(steers) {
                server.script = Some(pointer.span);
            }
        }
        self.addresses(node, path, &mut server);
        let redirect = (is_https && is_false(node, "redirect80").is_none()).then(|| Virtual {
            name: format!("{}-Redirect-", server.name),
            span: server.span,
            addresses: server.addresses.clone(),
            ports: vec![class.span.holding(Some(80..=80))],
            is_confined: server.is_confined,
            off: server.off,
            choice: Some(class.span.holding(Choice::Redirect)),
            ..Virtual::default()
        });
        std::iter::once(server).chain(redirect).collect()
    }

    fn choice(&self, pointer: &'a Node, user: Path<'a>) -> Choice<'a> {
        match self.declaration.follow(pointer, user) {
            Pointee::Object(index) => self.pools.get(&index).map_or(Choice::Unknown, |&pool| Choice::Pool(pool)),
            Pointee::Missing(name) => Choice::Missing { name, is_proven: true },
            Pointee::Outside(_) | Pointee::Unknown => Choice::Unknown,
        }
    }

    /// Each is an address, a pointer to a `Service_Address`, or a pair of one of those and the clients' network.
    fn addresses(&self, node: &'a Node, user: Path<'a>, server: &mut Virtual<'a>) {
        let network = |own: &'a Node| text(own).map(address::network).into_known();
        let Some(listed) = node.get("virtualAddresses") else { return server.addresses.push(node.head().holding("")) };
        server.source = node.get("sourceAddress").and_then(network);
        if listed.items().is_empty() {
            server.addresses = self.listed(listed, "addresses", user);
        }
        for item in listed.items() {
            let own = item.items().first().unwrap_or(item);
            if let Some(source) = item.items().get(1) {
                server.is_confined = true;
                server.source = network(source).filter(|_| listed.items().len() == 1);
            }
            let declared = self.declaration.target(own, user).and_then(|held| held.get("virtualAddress"));
            // The device names a virtual address after itself, unless it is given a name.
            let outside = own.text_at("bigip").map(|name| name.map(address::leaf));
            server.addresses.push(outside.unwrap_or_else(|| text(declared.unwrap_or(own))));
        }
    }

    /// A value, or the entries of the list that it points to. An empty one stands for those that are not known.
    fn listed(&self, value: &'a Node, entries: &str, user: Path<'a>) -> Vec<Spanned<&'a str>> {
        let Some(list) = self.declaration.target(value, user) else { return vec![text(value)] };
        let further = place(list, "portLists").or(place(list, "addressLists"));
        list.list_at(entries).iter().map(text).chain(further.map(|span| span.holding(""))).collect()
    }
}
