apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-worker-time
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  config:
    ignition:
      version: 3.4.0
    storage:
      files:
      - path: /etc/chrony.conf
        overwrite: true
        contents:
          source: data:,server%20time.acme.test%20iburst%0Amakestep%201%203%0Artcsync%0A
