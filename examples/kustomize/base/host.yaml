apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node
  labels:
    infraenvs.agent-install.openshift.io: image
spec:
  online: true
  bootMACAddress: ""
  bmc:
    address: ""
    credentialsName: bmc
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: node
spec:
  interfaces:
  - name: eno1
    macAddress: ""
  config:
    interfaces:
    - name: eno1
      type: ethernet
      ipv4:
        enabled: true
        address: [{ip: "", prefix-length: 24}]
    routes:
      config: [{destination: 0.0.0.0/0, next-hop-address: "", next-hop-interface: eno1}]
    dns-resolver:
      config: {server: [10.70.0.2]}
