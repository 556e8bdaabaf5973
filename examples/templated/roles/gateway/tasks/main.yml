- name: Configure DNS, DHCP and the load balancer
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop:
    - /etc/dnsmasq.conf
    - /etc/haproxy/haproxy.cfg
