namespace: reef
resources:
- ../../base
components:
- ../../components/names
configMapGenerator:
- name: site
  literals:
  - name=reef
  - mac=52:54:00:72:00:11
patches:
- path: site.yaml
- target: {kind: NMStateConfig, name: node}
  patch: |-
    - op: replace
      path: /spec/config/interfaces/0/ipv4/address/0/ip
      value: 10.72.0.11
    - op: replace
      path: /spec/config/routes/config/0/next-hop-address
      value: 10.72.0.1
