apiVersion: apps/v1
kind: Deployment
metadata:
  name: hustings-dashboard
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: dashboard}
  template:
    metadata:
      labels: {app.kubernetes.io/component: dashboard}
    spec:
      containers:
        - name: hustings
          # Without --public, every answer needs HUSTINGS_TOKEN.
          command: [hustings, serve, /campaign, --host, 0.0.0.0, --port, "8000"]
          args: [--allow-host, hustings-dashboard]
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: hustings-dashboard
spec:
  selector: {app.kubernetes.io/component: dashboard}
  ports:
    - {name: http, port: 8000, targetPort: http}
