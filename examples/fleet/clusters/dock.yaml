# Three nodes that hold their own VIPs.
apiVersion: siteconfig.open-cluster-management.io/v1alpha1
kind: ClusterInstance
metadata:
  name: dock
  namespace: dock
spec:
  clusterName: dock
  baseDomain: acme.test
  clusterType: HighlyAvailable
  clusterImageSetNameRef: stable
  pullSecretRef: {name: pull-secret}
  templateRefs:
  - {name: ai-cluster-templates-v1, namespace: open-cluster-management}
  networkType: OVNKubernetes
  machineNetwork: [{cidr: 10.50.0.0/24}]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
  serviceNetwork: [{cidr: 172.30.0.0/16}]
  additionalNTPSources: [10.50.0.2]
  apiVIPs: [10.50.0.15]
  ingressVIPs: [10.50.0.16]
  nodes:
  - hostName: n1.dock.acme.test
    role: master
    bmcAddress: redfish-virtualmedia://10.59.0.11/redfish/v1/Systems/1
    bmcCredentialsName: {name: n1-bmc}
    bootMACAddress: 52:54:00:50:00:11
    templateRefs: &node-templates
    - {name: ai-node-templates-v1, namespace: open-cluster-management}
    nodeNetwork:
      interfaces:
      - name: eno1
        macAddress: 52:54:00:50:00:11
      config:
        interfaces:
        - name: eno1
          type: ethernet
          ipv4:
            enabled: true
            address: [{ip: 10.50.0.11, prefix-length: 24}]
        routes:
          config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
        dns-resolver:
          config: {server: [10.50.0.2]}
  - hostName: n2.dock.acme.test
    role: master
    bmcAddress: redfish-virtualmedia://10.59.0.12/redfish/v1/Systems/1
    bmcCredentialsName: {name: n2-bmc}
    bootMACAddress: 52:54:00:50:00:12
    templateRefs: *node-templates
    nodeNetwork:
      interfaces:
      - name: eno1
        macAddress: 52:54:00:50:00:12
      config:
        interfaces:
        - name: eno1
          type: ethernet
          ipv4:
            enabled: true
            address: [{ip: 10.50.0.12, prefix-length: 24}]
        routes:
          config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
        dns-resolver:
          config: {server: [10.50.0.2]}
  - hostName: n3.dock.acme.test
    role: master
    bmcAddress: redfish-virtualmedia://10.59.0.13/redfish/v1/Systems/1
    bmcCredentialsName: {name: n3-bmc}
    bootMACAddress: 52:54:00:50:00:13
    templateRefs: *node-templates
    nodeNetwork:
      interfaces:
      - name: eno1
        macAddress: 52:54:00:50:00:13
      config:
        interfaces:
        - name: eno1
          type: ethernet
          ipv4:
            enabled: true
            address: [{ip: 10.50.0.13, prefix-length: 24}]
        routes:
          config: [{destination: 0.0.0.0/0, next-hop-address: 10.50.0.1, next-hop-interface: eno1}]
        dns-resolver:
          config: {server: [10.50.0.2]}
