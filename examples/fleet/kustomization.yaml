# All that one hub installs. Its secrets are kept elsewhere.
resources:
- release.yaml
- clusters/dock.yaml
- clusters/tower.yaml
- clusters/yard
