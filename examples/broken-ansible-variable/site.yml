- name: Describe the cluster to the installer
  hosts: localhost
  tasks:
    - name: Write install-config.yaml
      ansible.builtin.template:
        src: install-config.yaml.j2
        dest: "/srv/{{ cluster_name }}/install-config.yaml"
        mode: "0600"
