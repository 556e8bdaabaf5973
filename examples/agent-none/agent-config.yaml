# The hosts lease their addresses, so the rendezvous host needs a reservation.
apiVersion: v1beta1
kind: AgentConfig
metadata:
  name: forge
rendezvousIP: 10.46.0.11
hosts:
- hostname: cp1.forge.acme.test
  role: master
  interfaces:
  - name: enp1s0
    macAddress: 52:54:00:46:00:11
- hostname: cp2.forge.acme.test
  role: master
  interfaces:
  - name: enp1s0
    macAddress: 52:54:00:46:00:12
- hostname: cp3.forge.acme.test
  role: master
  interfaces:
  - name: enp1s0
    macAddress: 52:54:00:46:00:13
- hostname: app1.forge.acme.test
  role: worker
  interfaces:
  - name: enp1s0
    macAddress: 52:54:00:46:00:21
- hostname: app2.forge.acme.test
  role: worker
  interfaces:
  - name: enp1s0
    macAddress: 52:54:00:46:00:22
