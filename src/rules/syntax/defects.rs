use crate::finding::{Effect, Finding};
use crate::infer::Install;
use crate::rules::Checked;

pub(super) fn report(install: &Install<'_>, findings: &mut Vec<Finding>, effect: Effect) -> Checked {
    let defects = install.site.defects.iter().filter(|defect| defect.effect == effect);
    findings.extend(defects.map(|defect| defect.to_finding()));
    Ok(())
}
