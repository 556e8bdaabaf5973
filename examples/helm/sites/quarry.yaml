name: quarry
network:
  machines: 10.62.0.0/24
  gateway: 10.62.0.1
  card: ens1f0
  nameServers: [10.60.0.53]
hosts:
  - address: 10.62.0.11
    mac: "52:54:00:62:00:0a"
    bmc: 10.69.2.11
