//! The ClusterDeployment by which Hive runs the installer on an install-config from a Secret.

use rustc_hash::FxHashMap;

use crate::dialects::cluster::kubernetes;
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::yaml::Node;
use crate::site::Name;
use crate::site::install_config::InstallConfig;
use crate::site::release::{Release, ReleaseHint, ReleaseRange};
use crate::source::folders::nearest;
use crate::source::{File, Spanned, Variant};

/// The platforms that Hive compares with the install-config, and whether it compares the region too.
const PLATFORMS: [(&str, bool); 5] =
    [("aws", true), ("azure", true), ("gcp", true), ("nutanix", false), ("vsphere", false)];

struct Deployment<'a> {
    file: &'a File,
    node: Node,
    /// Its file has no resource of another cluster's, whose reader must keep that file.
    is_alone: bool,
}

/// Gives each install-config the release of its ClusterDeployment, and says where the two disagree.
pub(super) fn join(documents: &mut [Document], inputs: &Inputs<'_>) {
    if documents.iter().all(|document| inputs.sources.file(document.root()).origin.is_none()) {
        return;
    }
    // Both in the order of the paths; the first by the name that a Secret's install-config goes by.
    let mut deployments = FxHashMap::<(Option<&Variant>, String), Vec<Deployment<'_>>>::default();
    let mut image_sets = FxHashMap::<String, Vec<(&File, Node)>>::default();
    let files = || inputs.under("").iter().copied().filter(|file| inputs.kind_of(file).is_some());
    for file in files().filter(|file| kubernetes::mentions(file, ["installConfigSecretRef", "ClusterImageSet"])) {
        let nodes = kubernetes::read(file).documents;
        let is_others = |node: &Node| {
            kubernetes::group(node).is_some_and(|group| {
                ["agent-install.", "extensions.hive.", "hypershift.", "metal3.", "ran.", "siteconfig."]
                    .iter()
                    .any(|other| group.starts_with(other))
            })
        };
        let is_alone = !nodes.iter().any(is_others) && !kubernetes::is_template(file);
        for node in nodes {
            let text = |path| node.at(path).and_then(Node::raw).unwrap_or_default();
            let (name, secret) = (text("metadata.name"), text("spec.provisioning.installConfigSecretRef.name"));
            if kubernetes::kind(&node) == "ClusterImageSet" {
                image_sets.entry(name.to_owned()).or_default().push((file, node));
            } else if kubernetes::kind(&node) == "ClusterDeployment" && !secret.is_empty() {
                let key = (file.variant(), format!("{}-{secret}-install-config.yaml", text("metadata.namespace")));
                deployments.entry(key).or_default().push(Deployment { file, node, is_alone });
            }
        }
    }
    for document in documents {
        let file = inputs.sources.file(document.root());
        let Some(named) = deployments.get(&(file.variant(), file.name().to_owned())) else { continue };
        let [deployment] = nearest(named, file.folder(), |it| &it.file.path) else { continue };
        let from_set = || {
            let sets = image_sets.get(deployment.node.word_at("spec.provisioning.imageSetRef.name")?.value)?;
            nearest(sets, file.folder(), |(file, _)| &file.path).first()?.1.word_at("spec.releaseImage")
        };
        if let Some(image) = deployment.node.word_at("spec.provisioning.releaseImage").or_else(from_set)
            && let Some(release) = Release::of_image(image.value)
        {
            let (range, evidence) = (ReleaseRange::only(release.version), "Hive's release image".to_owned());
            let hint = ReleaseHint { span: image.span, range, named: Some(release), evidence };
            document.facts.release_hints.insert(0, hint);
        }
        if let Some(config) = document.facts.install_configs.first() {
            let (platform, domain) = (other_platform(&deployment.node, config), other_domain(&deployment.node, config));
            document.facts.defects.extend(platform.into_iter().chain(domain));
        }
        if deployment.is_alone {
            document.include(deployment.file, "hive");
        }
    }
}

fn other_platform(deployment: &Node, config: &InstallConfig) -> Option<Defect> {
    let (platforms, own) = (deployment.at("spec.platform")?, config.platform()?);
    let (theirs, has_region) = PLATFORMS.iter().find_map(|&(name, has)| Some((platforms.entry(name)?, has)))?;
    let defect = if theirs.key.value == own.name {
        let (theirs, own) = (theirs.value.word_at("region")?, own.at("region").spanned()?);
        (has_region && theirs.value != own.value).then(|| disagreement("region", theirs, own))?
    } else {
        disagreement("platform", theirs.key.as_ref().map(String::as_str), own.key.holding(own.name))
    };
    Some(defect.help("Hive refuses the install-config, and nothing is installed. Make the two agree."))
}

fn other_domain(deployment: &Node, config: &InstallConfig) -> Option<Defect> {
    let (theirs, own) = (deployment.word_at("spec.baseDomain")?, config.at("baseDomain").spanned()?);
    let help =
        "The cluster is installed under the second domain, while Hive manages DNS for the first. Make the two agree.";
    (Name::new(theirs.value) != Name::new(own.value))
        .then(|| disagreement("base domain", theirs, own).with_effect(Effect::Suspect).help(help))
}

fn disagreement(what: &str, theirs: Spanned<&str>, own: Spanned<&str>) -> Defect {
    let message =
        format!("the ClusterDeployment has the {what} {}, and its install-config {}", theirs.value, own.value);
    Defect::of("hive/disagreement", message, theirs.span, "here it has one value")
        .label(own.span, "and here another value")
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    const CODE: &str = "hive/disagreement";
    const DEPLOYMENT: &str = "deployment.yaml";

    #[test]
    fn the_example_is_read_whole_and_takes_its_release() {
        let report = Lab::example("hive").check();
        assert!(report.findings.iter().all(|it| it.severity == crate::finding::Severity::Note));
        assert!(report.unread.is_empty());
        assert_eq!(report.sites.iter().map(|site| &*site.release).collect::<Vec<_>>(), ["4.18.20"]);
    }

    #[test]
    fn platform_region_and_domain_must_agree() {
        let changed = |old, new| Lab::example("hive").replace(DEPLOYMENT, old, new);
        changed("eu-west-1", "eu-west-2").errs(CODE, &["region eu-west-2"]);
        changed("aws:", "gcp:").errs(CODE, &["platform gcp"]);
        changed("acme.test", "amce.test").warns(CODE, &["amce.test"]);
        changed("eu-west-1", "<region>").is_clean();
    }
}
