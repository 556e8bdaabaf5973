{{/* The NMState of one host. It takes `host` and `network`. */}}
{{- define "site.nmstate" -}}
interfaces:
  - name: {{ .network.card }}
    type: ethernet
    state: up
    ipv4:
      enabled: true
      dhcp: false
      address:
        - ip: {{ .host.address }}
          prefix-length: {{ (split "/" .network.machines)._1 }}
dns-resolver:
  config:
    server: {{ toJson .network.nameServers }}
routes:
  config:
    - destination: 0.0.0.0/0
      next-hop-address: {{ required "network.gateway is needed" .network.gateway }}
      next-hop-interface: {{ .network.card }}
{{- end }}
