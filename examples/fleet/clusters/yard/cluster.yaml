# The resources that a ClusterInstance would expand into, written by hand.
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: yard, namespace: yard}
spec:
  clusterName: yard
  baseDomain: acme.test
  pullSecretRef: {name: pull-secret}
  platform:
    agentBareMetal: {agentSelector: {}}
  clusterInstallRef:
    group: extensions.hive.openshift.io
    version: v1beta1
    kind: AgentClusterInstall
    name: yard-agents
---
apiVersion: extensions.hive.openshift.io/v1beta1
kind: AgentClusterInstall
metadata: {name: yard-agents, namespace: yard}
spec:
  clusterDeploymentRef: {name: yard}
  imageSetRef: {name: stable}
  provisionRequirements: {controlPlaneAgents: 3, workerAgents: 0}
  apiVIPs: [10.50.0.35]
  ingressVIPs: [10.50.0.36]
  networking:
    machineNetwork: [{cidr: 10.50.0.0/24}]
    clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
    serviceNetwork: [172.30.0.0/16]
---
apiVersion: agent-install.openshift.io/v1beta1
kind: InfraEnv
metadata: {name: yard-image, namespace: yard}
spec:
  clusterRef: {name: yard, namespace: yard}
  pullSecretRef: {name: pull-secret}
  additionalNTPSources: [10.50.0.2]
  nmStateConfigLabelSelector:
    matchLabels: {network: yard}
