locals {
  domain = "${var.cluster_name}.${var.base_domain}"
  control = merge(
    { bootstrap = { ip = var.bootstrap_ip, memory = 16384, role = "bootstrap" } },
    { for i in range(var.master_count) : "master${i}" => { ip = var.master_ips[i], memory = 16384, role = "master" } },
  )
  nodes = merge(local.control, { for name, worker in var.workers : name => merge(worker, { role = "worker" }) })
}

resource "local_sensitive_file" "install_config" {
  filename = "${path.module}/install/install-config.yaml"
  content = templatefile("${path.module}/templates/install-config.yaml.tftpl", {
    name         = var.cluster_name
    base_domain  = var.base_domain
    masters      = var.master_count
    machine_cidr = var.machine_cidr
    pull_secret  = var.pull_secret
    ssh_key      = var.ssh_key
  })
}

# The helper machine runs DNS and the load balancer.
resource "local_file" "helper_user_data" {
  filename = "${path.module}/install/user-data"
  content = templatefile("${path.module}/templates/helper.yaml.tftpl", {
    address = var.helper_ip
    gateway = var.gateway
    domain  = local.domain
    nodes   = local.nodes
    haproxy = templatefile("${path.module}/templates/haproxy.cfg.tftpl", { control = local.control, workers = var.workers })
  })
}

module "node" {
  source   = "./modules/node"
  for_each = local.nodes

  name     = "${each.key}.${local.domain}"
  address  = each.value.ip
  memory   = each.value.memory
  ignition = file("${path.module}/install/${each.value.role}.ign")
  netmask  = cidrnetmask(var.machine_cidr)
  gateway  = var.gateway
  resolver = var.helper_ip
}
