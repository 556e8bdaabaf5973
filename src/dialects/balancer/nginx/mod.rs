//! nginx as a load balancer. One that only serves files is none of our business.

mod directives;
mod read;
mod repair;
mod routing;
#[cfg(test)]
mod tests;

use super::other_products;
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::formats::head::{FileHead, Recognition};
use crate::source::File;
use read::KIND;

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    template_signs: &["6443", "22623", "server "],
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let opens = |line: &str, block: &str| {
        line.strip_prefix(block)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == '{'))
    };
    let has_block = |block| head.contains(block) && head.lines.iter().any(|line| opens(line, block));
    let is_terminated = |line: &str| line.contains([';', '{', '}']) || !line.contains(' ');
    if ["stream", "upstream", "proxy_pass"].into_iter().any(has_block)
        && head.contains("{")
        && !head.name.ends_with(".md")
        && !head.name.ends_with(".sh")
        && (head.name_holds("nginx") || head.mostly(85, is_terminated))
    {
        Recognition::Certain
    } else if head.name == "nginx.conf" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut documents = Document::of_each(files, |file| {
        let mut configuration = read::configuration(file, inputs);
        configuration.is_balancer().then(|| {
            let balancer = routing::balancer(&mut configuration, file.first_line());
            configuration.document.facts.balancers.push(balancer);
            configuration.document.facts.defects.extend(configuration.judge.into_defects());
            configuration.document
        })
    });
    other_products::set_apart(&mut documents, inputs);
    documents
}
