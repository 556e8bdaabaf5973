//! What the first boot reads.

mod arguments;
mod catalog_of_other_release;
#[cfg(test)]
pub mod fixtures;
mod image_url;
mod install_folder;
mod installer_options;
mod interface_mac_mismatch;
mod known_bad_pair;
mod leftover_state;
mod machine_config_role;
mod machine_config_spec;
mod mirror_incomplete;
mod mirror_path;
mod mirror_unsigned;
mod mirror_unused;
mod mirrored;
mod mixed_runs;
mod no_ignition_url;
mod no_install_device;
mod no_neednet;
mod no_rootfs;
mod no_time_source;
mod other_cluster;
mod pointer_url;
mod port_taken;
mod release_not_mirrored;
mod repeated_machine_config;
mod stale_ignition;
mod unfetchable_file;
mod unknown_argument;
mod unmapped_interface;
mod unresolved_host;
mod unresolved_time_source;
mod untranslated_butane;
mod unusable_login;
mod wrong_image;
mod wrong_role;
mod wrong_spec;

use crate::rules::Rule;

pub const RULES: &[Rule] = &[
    unmapped_interface::RULE,
    interface_mac_mismatch::RULE,
    unknown_argument::RULE,
    no_install_device::RULE,
    no_ignition_url::RULE,
    no_rootfs::RULE,
    unfetchable_file::RULE,
    image_url::RULE,
    no_neednet::RULE,
    installer_options::RULE,
    unresolved_host::RULE,
    port_taken::RULE,
    wrong_role::RULE,
    wrong_image::RULE,
    stale_ignition::RULE,
    mixed_runs::RULE,
    other_cluster::RULE,
    pointer_url::RULE,
    leftover_state::RULE,
    wrong_spec::RULE,
    machine_config_role::RULE,
    machine_config_spec::RULE,
    repeated_machine_config::RULE,
    untranslated_butane::RULE,
    unusable_login::RULE,
    mirror_incomplete::RULE,
    mirror_unused::RULE,
    mirror_path::RULE,
    release_not_mirrored::RULE,
    catalog_of_other_release::RULE,
    mirror_unsigned::RULE,
    no_time_source::RULE,
    unresolved_time_source::RULE,
    known_bad_pair::RULE,
];
