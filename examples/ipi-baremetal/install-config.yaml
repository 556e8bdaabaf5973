# yaml-language-server: $schema=../../schemas/install-config.schema.json
apiVersion: v1
baseDomain: acme.test
metadata:
  name: metal
controlPlane:
  name: master
  replicas: 3
compute:
  - name: worker
    replicas: 0
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.62.0.0/24
  clusterNetwork:
    - cidr: 10.128.0.0/14
      hostPrefix: 23
  serviceNetwork:
    - 172.30.0.0/16
platform:
  baremetal:
    apiVIPs:
      - 10.62.0.5
    ingressVIPs:
      - 10.62.0.6
    provisioningNetwork: Disabled
    hosts:
      - name: rack-1
        role: master
        bootMACAddress: 52:54:00:6b:00:11
        bmc:
          address: redfish-virtualmedia://10.62.9.11/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
      - name: rack-2
        role: master
        bootMACAddress: 52:54:00:6b:00:12
        bmc:
          address: redfish-virtualmedia://10.62.9.12/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
      - name: rack-3
        role: master
        bootMACAddress: 52:54:00:6b:00:13
        bmc:
          address: redfish-virtualmedia://10.62.9.13/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
pullSecret: '{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
