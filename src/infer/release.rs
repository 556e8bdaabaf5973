//! The releases that the files fit.

use rustc_hash::FxHashSet;

use crate::policy::releases::{KNOWN, Releases};
use crate::site::Site;
use crate::site::cluster::Method;
use crate::site::release::{Release, ReleaseHint, ReleaseRange};
use crate::source::Span;

pub(super) fn infer<'a>(site: &Site<'a>, method: Method, stated: Option<Release>) -> (Releases, Vec<&'a ReleaseHint>) {
    let series = if method == Method::OpenshiftAnsible { KNOWN.openshift_3 } else { KNOWN.openshift_4 };
    // One flag covers a whole repository, which may hold sites of both series.
    let is_of_series = |release: &Release| series.contains(KNOWN.nearest(release.version));
    let may_be_either = site.cluster().is_none() && site.machine_configs.is_empty() && site.ignition_configs.is_empty();
    if let Some(release) = stated.filter(|release| is_of_series(release) || may_be_either) {
        return (Releases::exactly(release), Vec::new());
    }
    // Image sets for several releases are a library, or an upgrade's path: the install may be of any of them.
    let mirrored_at: FxHashSet<Span> =
        site.image_sets.iter().filter_map(|set| Some(set.releases.first()?.span)).collect();
    let (mirrored, mut hints): (Vec<&ReleaseHint>, Vec<&ReleaseHint>) =
        site.release_hints.iter().partition(|hint| mirrored_at.contains(&hint.span));
    let spanned = mirrored.iter().map(|hint| hint.range).reduce(|a, b| ReleaseRange {
        first: a.first.min(b.first),
        last: a.last.max(b.last),
        distribution: a.distribution.filter(|_| a.distribution == b.distribution),
    });
    let library = spanned.filter(|&spanned| mirrored.iter().any(|hint| hint.range != spanned));
    if library.is_none() {
        hints.clone_from(&site.release_hints);
    }
    let named = hints.iter().find_map(|&hint| Some((hint, hint.named.filter(is_of_series)?)));
    if let Some((hint, release)) = named {
        return (Releases::exactly(release), vec![hint]);
    }
    let mut releases = Releases::any_of(series);
    let mut evidence = Vec::new();
    for hint in hints {
        let before: ReleaseRange = releases.range;
        releases.narrow(hint.range);
        if releases.range != before {
            evidence.push(hint);
        }
    }
    if let Some(library) = library {
        let before = releases.range;
        releases.narrow(library);
        evidence.extend(mirrored.first().filter(|_| releases.range != before));
    }
    (releases, evidence)
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn image_sets_for_several_releases_leave_each_of_them_open() {
        let range = |lab: Lab| lab.install(|install| install.releases.range.to_string());
        let lab = Lab::example("disconnected");
        let next = lab.read("mirror/imageset-config.yaml").replace("4.18", "4.20");
        assert_eq!(range(lab.clone()), "4.18");
        assert_eq!(range(lab.write("mirror/next.yaml", next)), "4.18 to 4.20");
    }
}
