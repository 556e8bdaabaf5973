cluster_name: shop
base_domain: acme.test
machine_network: 10.61.0.0/24
api_vip: 10.61.0.5
ingress_vip: 10.61.0.60
vcenter_password: "{{ lookup('env', 'VCENTER_PASSWORD') }}"
pull_secret: "{{ lookup('file', '~/pull-secret.json') }}"
