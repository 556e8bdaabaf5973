resources:
- cluster.yaml
- hosts.yaml
- networks.yaml
