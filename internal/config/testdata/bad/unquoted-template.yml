fleets:
  - name: chat
    owner:
      command: {{.To}}
    resources: {{ .Values.resources }}
