#!/usr/bin/env bash
# Writes the installer's files, and makes the boot image.
set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
source "$here/site.env"

work="$HOME/$CLUSTER"
mkdir -p "$work"
export WORKERS=$(printf '%s\n' "${NODES[@]}" | grep -c '^worker')
export PULL_SECRET=$(jq -c . "$HOME/pull-secret.json")
export SSH_KEY=$(cat "$HOME/.ssh/id_ed25519.pub")
envsubst <"$here/templates/install-config.yaml" >"$work/install-config.yaml"

cat >"$work/agent-config.yaml" <<EOF
apiVersion: v1beta1
kind: AgentConfig
metadata:
  name: $CLUSTER
rendezvousIP: $SUBNET.$(echo "${NODES[0]}" | cut -d'|' -f3)
hosts:
EOF

for node in "${NODES[@]}"; do
  IFS='|' read -r role name number mac <<<"$node"
  cat <<EOF >>"$work/agent-config.yaml"
- hostname: $name.$CLUSTER.$DOMAIN
  role: $role
  interfaces:
  - name: eno1
    macAddress: $mac
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      ipv4:
        enabled: true
        dhcp: false
        address:
        - ip: $SUBNET.$number
          prefix-length: ${MACHINE_NETWORK##*/}
    dns-resolver:
      config:
        server:
        - $BASTION
    routes:
      config:
      - destination: 0.0.0.0/0
        next-hop-address: $GATEWAY
        next-hop-interface: eno1
EOF
done

openshift-install agent create image --dir "$work"
