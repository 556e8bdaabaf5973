//! The sites that the tests of this family start from.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::testing::Lab;
use crate::testing::certificates::ca;

/// The menu of the second control plane node of [`pxe`].
pub const MENU: &str = "pxelinux.cfg/01-52-54-00-28-00-12";

pub fn pxe() -> Lab {
    Lab::example("upi-static").release("4.18")
}

pub const CONFIG: &str = "install-config.yaml";
pub const IMAGE_SET: &str = "mirror/imageset-config.yaml";
pub const MASTER_TIME: &str = "openshift/99-master-time.yaml";
pub const WORKER_BUTANE: &str = "butane/99-worker-time.bu";

pub fn disconnected() -> Lab {
    Lab::example("disconnected").release("4.18")
}

/// A new root CA, in base64.
pub fn root_ca() -> String {
    STANDARD.encode(ca("root-ca").days(3650).self_signed().pem())
}

pub fn pointer(pool: &str, root_ca: &str) -> String {
    format!(
        r#"{{"ignition":{{"version":"3.2.0","config":{{"merge":[{{"source":"https://api-int.rack.example.test:22623/config/{pool}"}}]}},
            "security":{{"tls":{{"certificateAuthorities":[{{"source":"data:;base64,{root_ca}"}}]}}}}}}}}"#
    )
}

pub fn bootstrap(root_ca: &str) -> String {
    let file = |name: &str, data: &str| {
        format!(r#"{{"path":"/opt/openshift/tls/{name}.crt","contents":{{"source":"data:;base64,{data}"}}}}"#)
    };
    let signer = STANDARD.encode(ca("kubelet-signer").days(1).self_signed().pem());
    let files = [file("root-ca", root_ca), file("kubelet-signer", &signer)].join(",");
    format!(r#"{{"ignition":{{"version":"3.2.0"}},"storage":{{"files":[{files}]}}}}"#)
}

pub fn state(infra_id: &str) -> String {
    let signer = STANDARD.encode(ca("kubelet-signer").days(1).self_signed().pem());
    format!(
        r#"{{"*installconfig.ClusterID":{{"InfraID":"{infra_id}"}},"*tls.KubeletCSRSignerCertKey":{{"CertRaw":"{signer}"}}}}"#
    )
}

/// [`pxe`] with the Ignition files of one run, an hour old, in `install/`.
pub fn generated() -> Lab {
    let root_ca = root_ca();
    pxe()
        .write("install/bootstrap.ign", bootstrap(&root_ca))
        .write("install/master.ign", pointer("master", &root_ca))
        .write("install/worker.ign", pointer("worker", &root_ca))
}

#[test]
fn the_sites_are_clean() {
    pxe().is_clean();
    pxe().any_release().is_clean();
    generated().is_clean();
    disconnected().is_clean();
    disconnected().any_release().is_clean();
}
