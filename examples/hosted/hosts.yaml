apiVersion: agent-install.openshift.io/v1beta1
kind: InfraEnv
metadata:
  name: rack-7
  namespace: rack-7
spec:
  pullSecretRef:
    name: pull-secret
  nmStateConfigLabelSelector:
    matchLabels:
      rack: "7"
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: slot-1
  namespace: rack-7
  labels:
    infraenvs.agent-install.openshift.io: rack-7
  annotations:
    bmac.agent-install.openshift.io/hostname: slot-1
spec:
  online: true
  bootMACAddress: 52:54:00:57:0a:21
  bmc:
    address: redfish-virtualmedia://10.59.7.1/redfish/v1/Systems/1
    credentialsName: slot-1-bmc
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: slot-1
  namespace: rack-7
  labels:
    rack: "7"
spec:
  interfaces:
  - name: eno1
    macAddress: 52:54:00:57:0a:21
  config:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        address:
        - ip: 10.57.0.21
          prefix-length: 24
    dns-resolver:
      config:
        server: [10.57.0.2]
    routes:
      config:
      - destination: 0.0.0.0/0
        next-hop-address: 10.57.0.1
        next-hop-interface: eno1
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: slot-2
  namespace: rack-7
  labels:
    infraenvs.agent-install.openshift.io: rack-7
  annotations:
    bmac.agent-install.openshift.io/hostname: slot-2
spec:
  online: true
  bootMACAddress: 52:54:00:57:0a:22
  bmc:
    address: redfish-virtualmedia://10.59.7.2/redfish/v1/Systems/1
    credentialsName: slot-2-bmc
---
apiVersion: agent-install.openshift.io/v1beta1
kind: NMStateConfig
metadata:
  name: slot-2
  namespace: rack-7
  labels:
    rack: "7"
spec:
  interfaces:
  - name: eno1
    macAddress: 52:54:00:57:0a:22
  config:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        address:
        - ip: 10.57.0.22
          prefix-length: 24
    dns-resolver:
      config:
        server: [10.57.0.2]
    routes:
      config:
      - destination: 0.0.0.0/0
        next-hop-address: 10.57.0.1
        next-hop-interface: eno1
