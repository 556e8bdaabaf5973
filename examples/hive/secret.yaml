# Hive adds the pull secret before it runs the installer.
apiVersion: v1
kind: Secret
metadata:
  name: sky-config
  namespace: sky
stringData:
  install-config.yaml: |
    apiVersion: v1
    baseDomain: acme.test
    metadata:
      name: sky
    networking:
      machineNetwork:
      - cidr: 10.70.0.0/16
    platform:
      aws:
        region: eu-west-1
