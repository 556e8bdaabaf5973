apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: stable
spec:
  releaseImage: quay.io/openshift-release-dev/ocp-release:4.18.20-x86_64
