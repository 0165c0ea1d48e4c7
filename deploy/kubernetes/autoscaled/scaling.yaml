apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: hustings-worker
spec:
  scaleTargetRef:
    name: hustings-worker
  # The workers report the lag, so one must always run.
  minReplicaCount: 1
  # A worker beyond the number of partitions has nothing to read.
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          # Each change pauses all workers while the partitions are dealt again.
          stabilizationWindowSeconds: 900
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: sum(hustings_lag_records)
        threshold: "500000"
