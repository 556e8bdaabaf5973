# yaml-language-server: $schema=../../schemas/install-config.schema.json
apiVersion: v1
baseDomain: acme.test
metadata:
  name: solo
controlPlane:
  name: master
  replicas: 1
compute:
  - name: worker
    replicas: 0
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.64.0.0/24
  clusterNetwork:
    - cidr: 10.128.0.0/14
      hostPrefix: 23
  serviceNetwork:
    - 172.30.0.0/16
platform:
  none: {}
bootstrapInPlace:
  installationDisk: /dev/sda
pullSecret: '{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
