# Copies the site's settings to every field that needs them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
- source: {kind: ConfigMap, name: site, fieldPath: data.name}
  targets:
  - select: {kind: ClusterDeployment}
    fieldPaths: [spec.clusterName]
  - select: {kind: InfraEnv}
    fieldPaths: [spec.clusterRef.namespace, spec.nmStateConfigLabelSelector.matchLabels.site]
  - select: {kind: NMStateConfig}
    fieldPaths: [metadata.labels.site]
    options: {create: true}
- source: {kind: ConfigMap, name: site, fieldPath: data.mac}
  targets:
  - select: {kind: BareMetalHost}
    fieldPaths: [spec.bootMACAddress]
  - select: {kind: NMStateConfig}
    fieldPaths: ["spec.interfaces.[name=eno1].macAddress"]
