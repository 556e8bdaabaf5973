apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata:
  name: cluster
spec:
  clusterName: ""
  baseDomain: acme.test
  pullSecretRef: {name: pull-secret}
  platform:
    agentBareMetal: {agentSelector: {}}
  clusterInstallRef:
    group: extensions.hive.openshift.io
    version: v1beta1
    kind: AgentClusterInstall
    name: cluster
---
apiVersion: extensions.hive.openshift.io/v1beta1
kind: AgentClusterInstall
metadata:
  name: cluster
spec:
  clusterDeploymentRef: {name: cluster}
  imageSetRef: {name: stable}
  provisionRequirements: {controlPlaneAgents: 1}
  networking:
    machineNetwork: [{cidr: ""}]
    clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
    serviceNetwork: [172.30.0.0/16]
---
apiVersion: agent-install.openshift.io/v1beta1
kind: InfraEnv
metadata:
  name: image
spec:
  clusterRef: {name: cluster, namespace: ""}
  pullSecretRef: {name: pull-secret}
  additionalNTPSources: [10.70.0.2]
  nmStateConfigLabelSelector:
    matchLabels: {site: ""}
