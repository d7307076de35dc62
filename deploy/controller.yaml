apiVersion: apps/v1
kind: Deployment
metadata:
  name: statusfold
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: statusfold}
  template:
    metadata:
      labels: {app.kubernetes.io/name: statusfold}
    spec:
      serviceAccountName: statusfold
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: statusfold}
      containers:
      - name: statusfold
        image: statusfold
        args:
        - run
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --log-format=json
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          timeoutSeconds: 5
        # The requests fit 10,000 Descriptions and the limit ten times that; see docs/performance.md.
        resources:
          requests: {cpu: 50m, memory: 48Mi}
          limits: {memory: 384Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: statusfold
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: statusfold}
---
apiVersion: v1
kind: Service
metadata:
  name: statusfold-metrics
spec:
  clusterIP: None
  # The metrics matter most while a replica is not ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: statusfold}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
