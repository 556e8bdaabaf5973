apiVersion: v1
baseDomain: ${DOMAIN}
metadata:
  name: ${CLUSTER}
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: ${WORKERS}
networking:
  networkType: OVNKubernetes
  machineNetwork:
  - cidr: ${MACHINE_NETWORK}
  clusterNetwork:
  - cidr: 10.128.0.0/14
    hostPrefix: 23
  serviceNetwork:
  - ${SERVICE_NETWORK}
platform:
  none: {}
pullSecret: '${PULL_SECRET}'
sshKey: '${SSH_KEY}'
