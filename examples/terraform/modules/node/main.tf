variable "name" {}
variable "address" {}
variable "memory" {}
variable "ignition" {}
variable "netmask" {}
variable "gateway" {}
variable "resolver" {}

# The datastore, disk and network of the machine are left out of this example.
resource "vsphere_virtual_machine" "node" {
  name     = var.name
  num_cpus = 4
  memory   = var.memory

  extra_config = {
    "guestinfo.ignition.config.data"           = base64encode(var.ignition)
    "guestinfo.ignition.config.data.encoding"  = "base64"
    "guestinfo.afterburn.initrd.network-kargs" = "ip=${var.address}::${var.gateway}:${var.netmask}:${var.name}:ens192:none nameserver=${var.resolver}"
  }
}
