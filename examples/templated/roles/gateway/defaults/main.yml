gateway_services:
  - { name: api, port: 6443, groups: [bootstrap, control_plane], readiness: /readyz }
  - { name: ignition, port: 22623, groups: [bootstrap, control_plane] }
  - { name: http, port: 80, groups: [compute] }
  - { name: https, port: 443, groups: [compute] }
