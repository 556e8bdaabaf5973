//! The releases that the files fit.

use crate::policy::releases::{KNOWN, Releases};
use crate::site::Site;
use crate::site::cluster::Method;
use crate::site::release::{Release, ReleaseHint, ReleaseRange};

pub(super) fn infer<'a>(site: &Site<'a>, method: Method, stated: Option<Release>) -> (Releases, Vec<&'a ReleaseHint>) {
    let series = if method == Method::OpenshiftAnsible { KNOWN.openshift_3 } else { KNOWN.openshift_4 };
    // One flag covers a whole repository, which may hold sites of both series.
    let is_of_series = |release: &Release| series.contains(KNOWN.nearest(release.version));
    if let Some(release) = stated.filter(|release| is_of_series(release) || site.cluster().is_none()) {
        return (Releases::exactly(release), Vec::new());
    }
    let named = site.release_hints.iter().find_map(|&hint| Some((hint, hint.named.filter(is_of_series)?)));
    if let Some((hint, release)) = named {
        return (Releases::exactly(release), vec![hint]);
    }
    let mut releases = Releases::any_of(series);
    let mut evidence = Vec::new();
    for &hint in &site.release_hints {
        let before: ReleaseRange = releases.range;
        releases.narrow(hint.range);
        if releases.range != before {
            evidence.push(hint);
        }
    }
    (releases, evidence)
}
