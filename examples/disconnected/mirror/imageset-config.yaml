apiVersion: mirror.openshift.io/v2alpha1
kind: ImageSetConfiguration
mirror:
  platform:
    channels:
    - name: stable-4.18
      minVersion: 4.18.9
      maxVersion: 4.18.9
