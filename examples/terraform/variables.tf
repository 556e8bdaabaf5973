variable "cluster_name" { type = string }
variable "base_domain" { type = string }
variable "machine_cidr" { type = string }
variable "gateway" { type = string }
variable "helper_ip" { type = string }
variable "bootstrap_ip" { type = string }
variable "master_ips" { type = list(string) }

variable "master_count" {
  type    = number
  default = 3
}

variable "workers" {
  type = map(object({ ip = string, memory = optional(number, 16384) }))
}

variable "pull_secret" {
  type      = string
  sensitive = true
  default   = "{\"auths\":{\"quay.io\":{\"auth\":\"ZXhhbXBsZTpleGFtcGxl\"},\"registry.redhat.io\":{\"auth\":\"ZXhhbXBsZTpleGFtcGxl\"}}}"
}

variable "ssh_key" {
  type    = string
  default = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion"
}
