<domain type='kvm'><name>master0</name><memory unit='GiB'>16</memory><vcpu>4</vcpu><cpu mode='custom'><model>qemu64</model></cpu>
<devices><interface type='network'><mac address='52:54:00:01:00:10'/></interface></devices></domain>
