# The base, with workers that follow the lag. It needs KEDA, and a Prometheus that scrapes them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - scaling.yaml
