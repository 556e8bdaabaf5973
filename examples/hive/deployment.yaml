apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata:
  name: sky
  namespace: sky
spec:
  clusterName: sky
  baseDomain: acme.test
  platform:
    aws:
      region: eu-west-1
      credentialsSecretRef:
        name: cloud-login
  pullSecretRef:
    name: pull-secret
  provisioning:
    releaseImage: quay.io/openshift-release-dev/ocp-release:4.18.20-x86_64
    installConfigSecretRef:
      name: sky-config
