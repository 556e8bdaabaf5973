# Five nodes with jumbo frames. Each VLAN takes the MTU of the bond under it.
apiVersion: v1beta1
kind: AgentConfig
metadata:
  name: vault
rendezvousIP: 10.70.0.11
additionalNTPSources:
- time.acme.test
hosts:
- hostname: cp1.vault.acme.test
  role: master
  interfaces:
  - {name: eno1, macAddress: "52:54:00:70:01:11"}
  - {name: eno2, macAddress: "52:54:00:70:02:11"}
  networkConfig:
    interfaces:
    - &bond
      name: bond0
      type: bond
      mtu: 9000
      link-aggregation:
        mode: active-backup
        port: [eno1, eno2]
    - name: bond0.70
      type: vlan
      vlan: {base-iface: bond0, id: 70}
      ipv4:
        enabled: true
        address: [{ip: 10.70.0.11, prefix-length: 24}]
    routes: &routes
      config:
      - {destination: 0.0.0.0/0, next-hop-address: 10.70.0.1, next-hop-interface: bond0.70}
    dns-resolver: &dns
      config:
        server: [10.70.0.2]
- hostname: cp2.vault.acme.test
  role: master
  interfaces:
  - {name: eno1, macAddress: "52:54:00:70:01:12"}
  - {name: eno2, macAddress: "52:54:00:70:02:12"}
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.70
      type: vlan
      vlan: {base-iface: bond0, id: 70}
      ipv4:
        enabled: true
        address: [{ip: 10.70.0.12, prefix-length: 24}]
    routes: *routes
    dns-resolver: *dns
- hostname: cp3.vault.acme.test
  role: master
  interfaces:
  - {name: eno1, macAddress: "52:54:00:70:01:13"}
  - {name: eno2, macAddress: "52:54:00:70:02:13"}
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.70
      type: vlan
      vlan: {base-iface: bond0, id: 70}
      ipv4:
        enabled: true
        address: [{ip: 10.70.0.13, prefix-length: 24}]
    routes: *routes
    dns-resolver: *dns
- hostname: app1.vault.acme.test
  role: worker
  interfaces:
  - {name: eno1, macAddress: "52:54:00:70:01:21"}
  - {name: eno2, macAddress: "52:54:00:70:02:21"}
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.70
      type: vlan
      vlan: {base-iface: bond0, id: 70}
      ipv4:
        enabled: true
        address: [{ip: 10.70.0.21, prefix-length: 24}]
    routes: *routes
    dns-resolver: *dns
- hostname: app2.vault.acme.test
  role: worker
  interfaces:
  - {name: eno1, macAddress: "52:54:00:70:01:22"}
  - {name: eno2, macAddress: "52:54:00:70:02:22"}
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.70
      type: vlan
      vlan: {base-iface: bond0, id: 70}
      ipv4:
        enabled: true
        address: [{ip: 10.70.0.22, prefix-length: 24}]
    routes: *routes
    dns-resolver: *dns
