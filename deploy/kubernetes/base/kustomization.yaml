# Kafka and Redis are yours to run. docs/deploy.md makes the Secret and the campaign's ConfigMap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - dashboard.yaml
  - network.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hustings
    includeSelectors: true
images:
  - name: hustings
    newTag: 0.1.0
patches:
  - path: pod.yaml
    target:
      kind: Deployment
