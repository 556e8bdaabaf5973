# All that one hub installs.
resources:
- release.yaml
- overlays/dune
- overlays/reef
