# Each file in ../sites is laid over these defaults.
name: ""
baseDomain: plant.example
release: 4.19.7
network:
  machines: ""
  pods: 10.128.0.0/14
  services: 172.30.0.0/16
  card: eno1
  nameServers: []
hosts: []
