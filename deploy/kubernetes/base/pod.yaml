# What the worker's and the dashboard's pods have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hustings
          image: hustings
          envFrom:
            - secretRef: {name: hustings}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: campaign, mountPath: /campaign, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: campaign
          configMap: {name: hustings-campaign}
        - name: tmp
          emptyDir: {}
