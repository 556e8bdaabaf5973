{{- $network := .Values.network -}}
apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: {{ .Values.name }}-{{ .Values.release }}
spec:
  releaseImage: quay.io/openshift-release-dev/ocp-release:{{ .Values.release }}-x86_64
---
apiVersion: siteconfig.open-cluster-management.io/v1alpha1
kind: ClusterInstance
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Values.name }}
spec:
  clusterName: {{ .Values.name }}
  baseDomain: {{ .Values.baseDomain }}
  clusterImageSetNameRef: {{ .Values.name }}-{{ .Values.release }}
  pullSecretRef:
    name: pull-secret
  machineNetwork:
    - cidr: {{ $network.machines }}
  clusterNetwork:
    - cidr: {{ $network.pods }}
      hostPrefix: 23
  serviceNetwork:
    - cidr: {{ $network.services }}
  {{- with $network.vips }}
  apiVIPs: [{{ .api }}]
  ingressVIPs: [{{ .ingress }}]
  {{- end }}
  templateRefs:
    - name: ai-cluster-templates-v1
      namespace: open-cluster-management
  nodes:
    {{- range $index, $host := .Values.hosts }}
    - hostName: {{ printf "%s-%d.%s" $.Values.name (add1 $index) $.Values.baseDomain }}
      role: {{ $host.role | default "master" }}
      bmcAddress: redfish-virtualmedia://{{ $host.bmc }}/redfish/v1/Systems/1
      bmcCredentialsName:
        name: bmc-{{ add1 $index }}
      bootMACAddress: {{ quote $host.mac }}
      templateRefs:
        - name: ai-node-templates-v1
          namespace: open-cluster-management
      nodeNetwork:
        interfaces:
          - name: {{ $network.card }}
            macAddress: {{ quote $host.mac }}
        config:
          {{- include "site.nmstate" (dict "host" $host "network" $network) | nindent 10 }}
    {{- end }}
