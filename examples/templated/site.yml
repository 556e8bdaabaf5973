- name: Prepare the gateway
  hosts: gateways
  become: true
  roles:
    - gateway
  tasks:
    - name: Describe the cluster to the installer
      ansible.builtin.template:
        src: install-config.yaml.j2
        dest: "/srv/{{ cluster.name }}/install-config.yaml"
        mode: "0600"
