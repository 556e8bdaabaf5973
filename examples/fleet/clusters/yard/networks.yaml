apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: n1
  namespace: yard
  labels: {network: yard}
spec:
  interfaces:
  - name: eno1
    macAddress: 52:54:00:50:00:31
  config:
    interfaces:
    - name: eno1
      type: ethernet
      ipv4:
        enabled: true
        address: [{ip: 10.50.0.31, prefix-length: 24}]
    routes:
      config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
    dns-resolver:
      config: {server: [10.50.0.2]}
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: n2
  namespace: yard
  labels: {network: yard}
spec:
  interfaces:
  - name: eno1
    macAddress: 52:54:00:50:00:32
  config:
    interfaces:
    - name: eno1
      type: ethernet
      ipv4:
        enabled: true
        address: [{ip: 10.50.0.32, prefix-length: 24}]
    routes:
      config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
    dns-resolver:
      config: {server: [10.50.0.2]}
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: n3
  namespace: yard
  labels: {network: yard}
spec:
  interfaces:
  - name: eno1
    macAddress: 52:54:00:50:00:33
  config:
    interfaces:
    - name: eno1
      type: ethernet
      ipv4:
        enabled: true
        address: [{ip: 10.50.0.33, prefix-length: 24}]
    routes:
      config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
    dns-resolver:
      config: {server: [10.50.0.2]}
