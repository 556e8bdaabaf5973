apiVersion: v1
baseDomain: acme.test
metadata:
  name: vault
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: 2
networking:
  networkType: OVNKubernetes
  machineNetwork:
  - cidr: 10.70.0.0/24
  clusterNetwork:
  - cidr: 10.128.0.0/14
    hostPrefix: 23
  serviceNetwork:
  - 172.30.0.0/16
platform:
  baremetal:
    apiVIPs:
    - 10.70.0.5
    ingressVIPs:
    - 10.70.0.6
imageDigestSources:
- source: quay.io/openshift-release-dev/ocp-release
  mirrors:
  - registry.acme.test:8443/openshift/release-images
- source: quay.io/openshift-release-dev/ocp-v4.0-art-dev
  mirrors:
  - registry.acme.test:8443/openshift/release
additionalTrustBundle: |
  -----BEGIN CERTIFICATE-----
  MIIBpTCCAUugAwIBAgIUXqB9zcVZ5NIEUAzijrku1UJJOl8wCgYIKoZIzj0EAwIw
  HzEdMBsGA1UEAwwUQWNtZSBFeGFtcGxlIFJvb3QgQ0EwIBcNMjYxMjI1MDY1MjUy
  WhgPMjA2NjEyMTUwNjUyNTJaMB8xHTAbBgNVBAMMFEFjbWUgRXhhbXBsZSBSb290
  IENBMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEovclIAR7r8lfMvTKolRWkl2L
  O/Rm2iXi1R7vSu3w3LTzFjzvSJIPDEkB0o4F5gyMUWWeZM/pAYNwnYLVXsI8QKNj
  MGEwHQYDVR0OBBYEFC9LRVmB4R3PtQ3r6RmUzdWg3F6gMB8GA1UdIwQYMBaAFC9L
  RVmB4R3PtQ3r6RmUzdWg3F6gMA8GA1UdEwEB/wQFMAMBAf8wDgYDVR0PAQH/BAQD
  AgIEMAoGCCqGSM49BAMCA0gAMEUCIQDLVGVb3y6j0h0pKIETQjE5Er7427UEtQkj
  6Qg4QhYYIAIgMpEzWOn4u7qA7ROmbOFRdSKfEYs2k42ZeF5VQLGeZDY=
  -----END CERTIFICATE-----
pullSecret: '{"auths":{"registry.acme.test:8443":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}'
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion
