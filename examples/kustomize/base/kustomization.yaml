# A single node. Each overlay fills in what is empty.
resources:
- cluster.yaml
- host.yaml
