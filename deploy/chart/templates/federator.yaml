{{- $id := dict "root" $ "part" "federator" }}
{{- $name := include "eragraph.name" $id }}
{{- $own := .Values.federator }}
{{- $_ := include "eragraph.store" $ }}
{{- if and (gt (int $own.replicas) 1) (not $own.claim) }}
{{- fail "Several federators must share their saved answers and briefs. Set federator.claim to a ReadWriteMany volume claim." }}
{{- end }}
# The federator watches these files, so a change to them restarts nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "eragraph.labels" $id | nindent 4 }}
data:
  members: |
    # One member a line.
    {{- range $period, $_ := .Values.periods }}
    {{ $period }}=dns:{{ include "eragraph.name" (dict "root" $ "part" $period) }}.{{ $.Release.Namespace }}.svc:8641
    {{- end }}
  overrides.txt: {{ toJson $own.overrides }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "eragraph.labels" $id | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ int $own.replicas }}
  # So that a pod that never became ready does not block its own replacement.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "eragraph.labels" $id | nindent 6 }}
  template:
    metadata:
      labels: {{- include "eragraph.labels" $id | nindent 8 }}
    spec:
      {{- include "eragraph.pod" (dict "root" $ "own" $own) | nindent 6 }}
      containers:
        - {{ include "eragraph.container" (dict "root" $ "own" $own "secrets" (list $own.secret)) | nindent 10 | trim }}
          args:
            - federator
            - serve
            - --members=/etc/eragraph/federation/members
            - --overrides=/etc/eragraph/federation/overrides.txt
            - --state=/state
            - --listen=0.0.0.0:8641
            - --http=0.0.0.0:8640
            - --metrics=0.0.0.0:8642
            {{- include "eragraph.securityArgs" $ | trim | nindent 12 }}
            {{- if .Values.security.tlsSecret }}
            - --tls-ca=/etc/eragraph/tls/ca.crt
            {{- end }}
            {{- range $own.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8640}
            - {name: grpc, containerPort: 8641}
            - {name: metrics, containerPort: 8642}
          {{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.security.tlsSecret) }}
          startupProbe: {httpGet: {path: /healthz, port: 8640, scheme: {{ $scheme }}}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: 8640, scheme: {{ $scheme }}}, periodSeconds: 20, timeoutSeconds: 10}
          readinessProbe: {httpGet: {path: /readyz, port: 8640, scheme: {{ $scheme }}}, periodSeconds: 5, timeoutSeconds: 5}
          volumeMounts:
            {{- include "eragraph.serverMounts" $ | nindent 12 }}
            - {name: federation, mountPath: /etc/eragraph/federation, readOnly: true}
            - {name: state, mountPath: /state}
      volumes:
        {{- include "eragraph.serverVolumes" $ | nindent 8 }}
        - {name: federation, configMap: {name: {{ $name }}}}
  {{- if $own.claim }}
        - {name: state, persistentVolumeClaim: {claimName: {{ quote $own.claim }}}}
  {{- else }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ quote $own.storage }}}}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "eragraph.labels" $id | nindent 4 }}
spec:
  selector: {{- include "eragraph.labels" $id | nindent 4 }}
  ports:
    - {name: http, port: 8640}
    - {name: grpc, port: 8641}
