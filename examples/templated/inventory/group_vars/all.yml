cluster:
  name: edge
  base_domain: plant.test
  network: 10.44.0.0/24
domain: "{{ cluster.name }}.{{ cluster.base_domain }}"
pull_secret: "{{ lookup('file', '~/pull-secret.json') }}"
ssh_public_key: "{{ lookup('file', '~/.ssh/id_ed25519.pub') }}"
