apiVersion: apps/v1
kind: Deployment
metadata:
  name: hustings-worker
spec:
  # No `replicas`, so that applying this again does not undo the scaling.
  strategy: {type: Recreate}  # two releases must not share a run
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9400"
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: hustings
          command: [hustings, worker, /campaign, --metrics-host, 0.0.0.0, --metrics-port, "9400"]
          ports:
            - {name: metrics, containerPort: 9400}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
