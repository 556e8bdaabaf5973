//! nginx as a load balancer. One that only serves files is none of our business.

mod read;
mod routing;
#[cfg(test)]
mod tests;

use super::{Dialect, Document, Glance, Inputs, Recognition, Stage};
use crate::site::balancer::Advice;
use crate::source::File;

const KIND: &str = "nginx";

pub(super) const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, stage: Stage::Servers, recognise, load }];

const ADVICE: Advice = Advice {
    listen: "Add a `server` with a `listen` for it to the `stream` block.",
    choose_pool: "Name an `upstream` with `proxy_pass`.",
    pass_through: "Move the `server` and its `upstream` from `http` to a `stream` block, which passes TCP.",
    check_members: "Give each `server` a `max_fails` above 0.",
    check_over_tls: "",
    check_path: "Only NGINX Plus can ask for {path}, with `health_check`.",
    spread_evenly: "Remove the `hash`.",
    bound_twice: "nginx would not start, and log `Address already in use` or a duplicate address and port.",
    unresolved: "host not found in upstream",
};

fn recognise(glance: &Glance<'_>) -> Recognition {
    let opens = |line: &str, block: &str| {
        line.strip_prefix(block).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '{']))
    };
    let has_block = |block| glance.lines.iter().any(|line| opens(line, block));
    let is_terminated = |line: &str| line.contains([';', '{', '}']) || !line.contains(' ');
    if (has_block("stream") || has_block("upstream") || has_block("proxy_pass"))
        && !glance.name.ends_with(".md")
        && !glance.name.ends_with(".sh")
        && glance.contains("{")
        && (glance.name.contains("nginx") || glance.mostly(85, is_terminated))
    {
        Recognition::Certain
    } else if glance.name == "nginx.conf" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let mut configuration = read::configuration(file, inputs);
        configuration.is_balancer().then(|| {
            let balancer = routing::balancer(&mut configuration, file.first_line());
            configuration.document.facts.balancers.push(balancer);
            configuration.document
        })
    })
}
