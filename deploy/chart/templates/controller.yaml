{{- if .Values.controller.create }}
{{- $volumes := .Values.volumes }}
{{- $mounts := .Values.volumeMounts }}
{{- range $name, $secret := dict "member-kubeconfig" .Values.members.kubeconfigSecret "member-token" .Values.members.tokenSecret "cluster-proxy" .Values.members.clusterProxy.caSecret }}
{{- if $secret }}
{{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret)) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/" $name) "readOnly" true) }}
{{- end }}
{{- end }}
{{- with .Values.kubeconfigSecret }}
{{- $volumes = append $volumes (dict "name" "kubeconfig" "secret" (dict "secretName" .)) }}
{{- $mounts = append $mounts (dict "name" "kubeconfig" "mountPath" "/etc/statusfold" "readOnly" true) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ include "statusfold.labels" . }}
  template:
    metadata:
      labels: {{ include "statusfold.labels" . }}
    spec:
      {{- if .Values.kubeconfigSecret }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ .Release.Name }}
      {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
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
          matchLabels: {{ include "statusfold.labels" . }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
      - name: statusfold
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
        args:
        - run
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --log-format=json
        {{- if ne (include "statusfold.workloadStatus" .) "annotated" }}
        - --workload-status={{ include "statusfold.workloadStatus" . }}
        {{- end }}
        {{- if ne .Values.reservedNamespace "clusternet-reserved" }}
        - --reserved-namespace={{ .Values.reservedNamespace }}
        {{- end }}
        {{- if .Values.discover }}
        - --discover
        {{- end }}
        {{- if .Values.kubeconfigSecret }}
        - --kubeconfig=/etc/statusfold/kubeconfig
        - --leader-elect
        - --leader-election-namespace={{ .Release.Namespace }}
        {{- end }}
        {{- if .Values.members.kubeconfigSecret }}
        - --member-kubeconfig=/etc/member-kubeconfig/kubeconfig
        {{- end }}
        {{- if .Values.members.tokenSecret }}
        - --member-token=/etc/member-token
        {{- end }}
        {{- with .Values.members.clusterProxy.url }}
        - {{ print "--cluster-proxy-url=" . | quote }}
        {{- end }}
        {{- if .Values.members.clusterProxy.caSecret }}
        - --cluster-proxy-ca=/etc/cluster-proxy/ca.crt
        {{- end }}
        {{- with .Values.watchNamespaces }}
        - --watch-namespaces={{ join "," . }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- with $mounts }}
        volumeMounts: {{ toJson . }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          timeoutSeconds: 5
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ include "statusfold.labels" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-metrics
  namespace: {{ .Release.Namespace }}
  labels: {{ include "statusfold.labels" . }}
spec:
  clusterIP: None
  # The metrics matter most while a replica is not ready.
  publishNotReadyAddresses: true
  selector: {{ include "statusfold.labels" . }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
