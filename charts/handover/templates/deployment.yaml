{{- if .Values.webhook.enabled }}
{{- $webhook := .Values.webhook }}
{{- if lt (list $webhook.port $webhook.metricsPort $webhook.healthPort | toStrings | uniq | len) 3 }}
{{- fail "webhook.port, webhook.metricsPort and webhook.healthPort must differ" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: handover
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "handover.labels" . | nindent 4 }}
spec:
  replicas: {{ $webhook.replicas }}
  strategy:
    {{- if and $webhook.hostNetwork (gt (int $webhook.replicas) 1) }}
    # A new pod cannot have an old one's ports, and there may be no spare node.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "handover.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "handover.labels" . | fromYaml) ($webhook.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- /* Settings are read at start, so a change must replace the pods. */}}
        {{- $checksum := dict "checksum/settings" (print (include "handover.settings" .) .Values.tls.clientCABundle | sha256sum) }}
        {{- merge $checksum ($webhook.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: handover
      {{- if $webhook.hostNetwork }}
      hostNetwork: true
      {{- end }}
      # Longer than the shutdown delay plus the longest timeout of an admission.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: webhook
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --settings=/etc/handover/settings/settings.yaml
            - --cert-dir=/etc/handover/tls
            {{- if .Values.tls.clientCABundle }}
            - --client-ca=/etc/handover/settings/client-ca.crt
            {{- end }}
            - --listen=:{{ $webhook.port }}
            - --metrics-address=:{{ $webhook.metricsPort }}
            - --health-address=:{{ $webhook.healthPort }}
            - --namespace-budget={{ $webhook.namespaceBudget }}
            - --record-retention={{ .Values.records.retention }}
            {{- if .Values.openReports.enabled }}
            - --open-reports
            {{- end }}
            - --log-level={{ $webhook.logLevel }}
          ports:
            - {name: https, containerPort: {{ $webhook.port }}}
            - {name: metrics, containerPort: {{ $webhook.metricsPort }}}
            - {name: health, containerPort: {{ $webhook.healthPort }}}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with $webhook.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/handover/settings, readOnly: true}
            - {name: tls, mountPath: /etc/handover/tls, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: handover}
        - name: tls
          secret: {secretName: {{ include "handover.tlsSecretName" . | quote }}}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "handover.selectorLabels" $ | nindent 14 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $webhook "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
{{- end }}
