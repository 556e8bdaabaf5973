# A single node at a remote site.
apiVersion: siteconfig.open-cluster-management.io/v1alpha1
kind: ClusterInstance
metadata:
  name: tower
  namespace: tower
spec:
  clusterName: tower
  baseDomain: acme.test
  clusterType: SNO
  clusterImageSetNameRef: stable
  pullSecretRef: {name: pull-secret}
  templateRefs:
  - {name: ai-cluster-templates-v1, namespace: open-cluster-management}
  networkType: OVNKubernetes
  machineNetwork: [{cidr: 10.51.0.0/24}]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
  serviceNetwork: [{cidr: 172.30.0.0/16}]
  additionalNTPSources: [10.50.0.2]
  nodes:
  - hostName: n1.tower.acme.test
    role: master
    bmcAddress: redfish-virtualmedia://10.59.1.1/redfish/v1/Systems/1
    bmcCredentialsName: {name: n1-bmc}
    bootMACAddress: 52:54:00:51:00:11
    templateRefs: &node-templates
    - {name: ai-node-templates-v1, namespace: open-cluster-management}
    nodeNetwork:
      interfaces:
      - name: eno1
        macAddress: 52:54:00:51:00:11
      config:
        interfaces:
        - name: eno1
          type: ethernet
          ipv4:
            enabled: true
            address: [{ip: 10.51.0.11, prefix-length: 24}]
        routes:
          config: [{destination: 0.0.0.0/0, next-hop-address: 10.51.0.1, next-hop-interface: eno1}]
        dns-resolver:
          config: {server: [10.50.0.2]}
