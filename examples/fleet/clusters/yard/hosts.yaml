apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: n1
  namespace: yard
  labels:
    infraenvs.agent-install.openshift.io: yard-image
  annotations:
    bmac.agent-install.openshift.io/hostname: n1.yard.acme.test
    bmac.agent-install.openshift.io/role: master
spec:
  online: true
  bootMACAddress: 52:54:00:50:00:31
  bmc:
    address: redfish-virtualmedia://10.59.0.31/redfish/v1/Systems/1
    credentialsName: n1-bmc
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: n2
  namespace: yard
  labels:
    infraenvs.agent-install.openshift.io: yard-image
  annotations:
    bmac.agent-install.openshift.io/hostname: n2.yard.acme.test
    bmac.agent-install.openshift.io/role: master
spec:
  online: true
  bootMACAddress: 52:54:00:50:00:32
  bmc:
    address: redfish-virtualmedia://10.59.0.32/redfish/v1/Systems/1
    credentialsName: n2-bmc
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: n3
  namespace: yard
  labels:
    infraenvs.agent-install.openshift.io: yard-image
  annotations:
    bmac.agent-install.openshift.io/hostname: n3.yard.acme.test
    bmac.agent-install.openshift.io/role: master
spec:
  online: true
  bootMACAddress: 52:54:00:50:00:33
  bmc:
    address: redfish-virtualmedia://10.59.0.33/redfish/v1/Systems/1
    credentialsName: n3-bmc
