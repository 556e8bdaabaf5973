# Writes nodes/<host>/snapshot.json beside the inventory, for `preshift check` to read.
#
#   ansible-playbook -i inventory gather-snapshots.yml -e preshift_binary=/usr/local/bin/preshift
#
# The binary is copied to each host, run once and removed. Add --become to read firewall rules too.
- name: Gather preshift snapshots
  hosts: "{{ preshift_hosts | default('all') }}"
  gather_facts: false
  vars:
    # Set preshift_role on a host or a group to choose: hypervisor, load-balancer, bastion or node.
    role_by_group: >-
      {{ 'node' if group_names | intersect(['masters', 'nodes', 'etcd'])
         else 'load-balancer' if 'lb' in group_names else 'bastion' }}
    folder: "{{ preshift_output | default(inventory_dir) }}/nodes/{{ inventory_hostname }}"
  tasks:
    - name: Make a temporary folder
      tempfile:
        state: directory
        prefix: preshift.
      register: scratch
      changed_when: false

    - name: Take the snapshot
      block:
        - name: Copy preshift
          copy:
            src: "{{ preshift_binary | mandatory }}"
            dest: "{{ scratch.path }}/preshift"
            mode: "0700"
          changed_when: false

        - name: Run it
          command:
            argv:
              - "{{ scratch.path }}/preshift"
              - host
              - "--role={{ preshift_role | default(role_by_group) }}"
              - "--root={{ preshift_root | default('/') }}"
              - "--snapshot={{ scratch.path }}/snapshot.json"
          changed_when: false

        - name: Fetch the snapshot
          fetch:
            src: "{{ scratch.path }}/snapshot.json"
            dest: "{{ folder }}/snapshot.json"
            flat: true
      always:
        - name: Remove the temporary folder
          file:
            path: "{{ scratch.path }}"
            state: absent
          changed_when: false
