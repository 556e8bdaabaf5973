# Three nodes, each on VLAN 44 over a bond. Anchors spare the second and third the repetition.
apiVersion: v1beta1
kind: AgentConfig
metadata:
  name: mill
rendezvousIP: 10.44.0.11
additionalNTPSources:
- 10.44.0.2
hosts:
- hostname: cp1.mill.acme.test
  role: master
  rootDeviceHints:
    deviceName: /dev/vda
  interfaces:
  - name: eno1
    macAddress: 52:54:00:44:01:11
  - name: eno2
    macAddress: 52:54:00:44:02:11
  networkConfig:
    interfaces:
    - &bond
      name: bond0
      type: bond
      link-aggregation:
        mode: active-backup
        port: [eno1, eno2]
    - name: bond0.44
      type: vlan
      vlan: {base-iface: bond0, id: 44}
      ipv4:
        enabled: true
        address:
        - ip: 10.44.0.11
          prefix-length: 24
    routes: &routes
      config:
      - destination: 0.0.0.0/0
        next-hop-address: 10.44.0.1
        next-hop-interface: bond0.44
    dns-resolver: &dns
      config:
        server: [10.44.0.2]
- hostname: cp2.mill.acme.test
  role: master
  rootDeviceHints:
    deviceName: /dev/vda
  interfaces:
  - name: eno1
    macAddress: 52:54:00:44:01:12
  - name: eno2
    macAddress: 52:54:00:44:02:12
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.44
      type: vlan
      vlan: {base-iface: bond0, id: 44}
      ipv4:
        enabled: true
        address:
        - ip: 10.44.0.12
          prefix-length: 24
    routes: *routes
    dns-resolver: *dns
- hostname: cp3.mill.acme.test
  role: master
  rootDeviceHints:
    deviceName: /dev/vda
  interfaces:
  - name: eno1
    macAddress: 52:54:00:44:01:13
  - name: eno2
    macAddress: 52:54:00:44:02:13
  networkConfig:
    interfaces:
    - *bond
    - name: bond0.44
      type: vlan
      vlan: {base-iface: bond0, id: 44}
      ipv4:
        enabled: true
        address:
        - ip: 10.44.0.13
          prefix-length: 24
    routes: *routes
    dns-resolver: *dns
