#!/usr/bin/env bash
# Sets up DNS and the load balancer.
set -euo pipefail
cd "$(dirname "$0")"
source ./site.env

sudo cp templates/dnsmasq.conf /etc/dnsmasq.d/cluster.conf
sudo sed -i -e "s/@ZONE@/$CLUSTER.$DOMAIN/g" -e "s/@BASTION@/$BASTION/g" -e "s/@GATEWAY@/$GATEWAY/" /etc/dnsmasq.d/cluster.conf
for node in "${NODES[@]}"; do
  IFS='|' read -r _ name number _ <<<"$node"
  echo "host-record=$name.$CLUSTER.$DOMAIN,$SUBNET.$number" | sudo tee -a /etc/dnsmasq.d/cluster.conf
done

pool() {
  local title=$1 port=$2 wanted=$3 role name number
  printf '\nlisten %s\n    bind *:%d\n' "$title" "$port"
  if [[ $title == api ]]; then
    echo "    option httpchk GET /readyz"
    echo "    default-server check-ssl verify none"
  fi
  for node in "${NODES[@]}"; do
    IFS='|' read -r role name number _ <<<"$node"
    [[ $role == "$wanted" ]] || continue
    echo "    server $name $SUBNET.$number:$port check"
  done
}

{
  cat <<EOF
defaults
    mode tcp
    balance source
    timeout connect 10s
    timeout client 5m
    timeout server 5m
EOF
  pool api 6443 master
  pool machine-config 22623 master
  pool http 80 worker
  pool https 443 worker
} | sudo tee /etc/haproxy/haproxy.cfg >/dev/null

sudo systemctl restart dnsmasq haproxy
