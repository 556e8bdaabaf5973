# yaml-language-server: $schema=../../schemas/install-config.schema.json
apiVersion: v1
baseDomain: acme.test
metadata:
  name: sky
controlPlane:
  name: master
  replicas: 3
compute:
  - name: worker
    replicas: 3
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.63.0.0/16
  clusterNetwork:
    - cidr: 10.128.0.0/14
      hostPrefix: 23
  serviceNetwork:
    - 172.30.0.0/16
platform:
  aws:
    region: eu-west-1
    defaultMachinePlatform:
      zones: [eu-west-1a, eu-west-1b]
pullSecret: '{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
