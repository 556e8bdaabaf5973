//! Templates, from playbook to output.
