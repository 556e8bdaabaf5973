//! policy/openshift_ansible
