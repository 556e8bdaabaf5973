//! Root device hints that the agent cannot use.

use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/agent-root-device",
    severity: Severity::Error,
    summary: "A root device hint is one that the agent-based installer does not take.",
    explanation: "`deviceName` must be `/dev/NAME` or `/dev/disk/by-path/NAME`. A link under `by-id` is refused, so \
        use `wwn` or `serialNumber` for that. `wwnWithExtension` and `wwnVendorExtension` exist only for \
        installer-provisioned hosts.",
    follows_from: &[],
    check: ONLY_ROWS,
};

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn only_two_folders_are_taken() {
        changed("/dev/vda", "/dev/disk/by-id/wwn-0x5").errs(RULE.id, &["by-id"]);
        changed("/dev/vda", "vda").release("4.13").warns(RULE.id, &["vda"]);
        changed("/dev/vda", "/dev/disk/by-path/pci-0000:04:00.0").is_clean();
    }

    #[test]
    fn extended_wwns_are_refused() {
        changed("deviceName: /dev/vda", "wwnWithExtension: '0x5'").errs(RULE.id, &["wwnWithExtension"]);
        changed("deviceName: /dev/vda", "wwn: '0x5'").is_clean();
    }
}
