# yaml-language-server: $schema=../../schemas/install-config.schema.json
apiVersion: v1
baseDomain: acme.test
metadata:
  name: virt
controlPlane:
  name: master
  replicas: 3
compute:
  - name: worker
    replicas: 2
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.61.0.0/24
  clusterNetwork:
    - cidr: 10.128.0.0/14
      hostPrefix: 23
  serviceNetwork:
    - 172.30.0.0/16
platform:
  vsphere:
    apiVIPs:
      - 10.61.0.5
    ingressVIPs:
      - 10.61.0.6
    vcenters:
      - server: vc.acme.test
        user: installer@vsphere.local
        password: not-a-real-one
        datacenters: [north]
    failureDomains:
      - name: hall-a
        region: campus
        zone: a
        server: vc.acme.test
        topology:
          datacenter: north
          computeCluster: /north/host/general
          datastore: /north/datastore/flash
          networks: [openshift]
pullSecret: '{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
