//! What a DHCP server would give a machine.
