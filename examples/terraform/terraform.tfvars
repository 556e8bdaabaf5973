cluster_name = "kiln"
base_domain  = "pottery.test"

machine_cidr = "10.58.0.0/24"
gateway      = "10.58.0.1"
helper_ip    = "10.58.0.2"

bootstrap_ip = "10.58.0.10"
master_ips   = ["10.58.0.11", "10.58.0.12", "10.58.0.13"]

workers = {
  worker0 = { ip = "10.58.0.21" }
  worker1 = { ip = "10.58.0.22", memory = 32768 }
}
