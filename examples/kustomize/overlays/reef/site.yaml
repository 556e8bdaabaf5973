apiVersion: extensions.hive.openshift.io/v1beta1
kind: AgentClusterInstall
metadata:
  name: cluster
spec:
  networking:
    machineNetwork:
    - cidr: 10.72.0.0/24
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node
spec:
  bmc:
    address: redfish-virtualmedia://10.79.0.72/redfish/v1/Systems/1
