# yaml-language-server: $schema=../../schemas/install-config.schema.json
apiVersion: v1
baseDomain: acme.test
metadata:
  name: six
controlPlane:
  name: master
  replicas: 3
compute:
  - name: worker
    replicas: 0
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: fd00:66::/64
  clusterNetwork:
    - cidr: fd00:100::/48
      hostPrefix: 64
  serviceNetwork:
    - fd00:200::/112
platform:
  baremetal:
    apiVIPs:
      - fd00:66::5
    ingressVIPs:
      - fd00:66::6
    provisioningNetwork: Disabled
    hosts:
      - name: rack-1
        role: master
        bootMACAddress: 52:54:00:6b:00:11
        bmc:
          address: redfish-virtualmedia://[fd00:69::11]/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
      - name: rack-2
        role: master
        bootMACAddress: 52:54:00:6b:00:12
        bmc:
          address: redfish-virtualmedia://[fd00:69::12]/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
      - name: rack-3
        role: master
        bootMACAddress: 52:54:00:6b:00:13
        bmc:
          address: redfish-virtualmedia://[fd00:69::13]/redfish/v1/Systems/1
          username: operator
          password: not-a-real-one
pullSecret: '{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
