name: foundry
network:
  machines: 10.61.0.0/24
  gateway: 10.61.0.1
  nameServers: [10.60.0.53]
  vips:
    api: 10.61.0.5
    ingress: 10.61.0.6
hosts:
  - address: 10.61.0.11
    mac: "52:54:00:61:00:0a"
    bmc: 10.69.1.11
  - address: 10.61.0.12
    mac: "52:54:00:61:00:0b"
    bmc: 10.69.1.12
  - address: 10.61.0.13
    mac: "52:54:00:61:00:0c"
    bmc: 10.69.1.13
