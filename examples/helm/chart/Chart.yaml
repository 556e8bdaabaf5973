apiVersion: v2
name: site
description: A cluster on bare metal, which a hub installs.
version: 1.0.0
