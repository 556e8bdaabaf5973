# The control plane runs on the hub. Its API has an address of its own there, and the hub's router serves the rest.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata:
  name: kiln
  namespace: tenants
spec:
  release:
    image: quay.io/openshift-release-dev/ocp-release:4.18.20-multi
  pullSecret:
    name: kiln-pull-secret
  dns:
    baseDomain: acme.test
  platform:
    type: Agent
    agent:
      agentNamespace: rack-7
  networking:
    networkType: OVNKubernetes
    machineNetwork:
    - cidr: 10.57.0.0/24
    clusterNetwork:
    - cidr: 10.136.0.0/14
      hostPrefix: 23
    serviceNetwork:
    - cidr: 172.29.0.0/16
  services:
  - service: APIServer
    servicePublishingStrategy:
      type: LoadBalancer
      loadBalancer:
        hostname: api.kiln.acme.test
  - service: OAuthServer
    servicePublishingStrategy:
      type: Route
      route:
        hostname: login.kiln.acme.test
  - service: Konnectivity
    servicePublishingStrategy:
      type: Route
  - service: Ignition
    servicePublishingStrategy:
      type: Route
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata:
  name: kiln-general
  namespace: tenants
spec:
  clusterName: kiln
  replicas: 2
  release:
    image: quay.io/openshift-release-dev/ocp-release:4.18.19-multi
  platform:
    type: Agent
  management:
    upgradeType: InPlace
