apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-master-time
  labels:
    machineconfiguration.openshift.io/role: master
spec:
  config:
    ignition:
      version: 3.2.0
    storage:
      files:
      - path: /etc/chrony.conf
        overwrite: true
        contents:
          source: data:;base64,c2VydmVyIHRpbWUuYWNtZS50ZXN0IGlidXJzdAptYWtlc3RlcCAxIDMKcnRjc3luYwo=
