# A list is one document, so its items can share anchors.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: prefect
    spec:
      strategy: {type: Recreate}
      selector:
        matchLabels: {app: prefect}
      template:
        metadata:
          labels: {app: prefect}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false  # they would set PREFECT_* variables
          securityContext: &not-root
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: server
              image: pftools-cpu
              args: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
              env:
                - name: POSTGRES_PASSWORD
                  valueFrom: {secretKeyRef: {name: pftools, key: POSTGRES_PASSWORD}}
                - name: PREFECT_SERVER_DATABASE_CONNECTION_URL
                  value: postgresql+asyncpg://prefect:$(POSTGRES_PASSWORD)@postgres/prefect
                - name: PREFECT_SERVER_API_AUTH_STRING
                  valueFrom: &password {secretKeyRef: {name: pftools, key: PREFECT_API_AUTH_STRING}}
                - {name: PREFECT_SERVER_CSRF_PROTECTION_ENABLED, value: "true"}
                - {name: PREFECT_SERVER_CORS_ALLOWED_ORIGINS, value: "http://pftools.invalid"}
                - {name: PREFECT_SERVER_UI_API_URL, value: /api}
              readinessProbe:
                httpGet: {path: /api/health, port: 4200}
              resources:
                requests: {cpu: 500m, memory: 1Gi}
              securityContext: &unprivileged
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}

  - apiVersion: v1
    kind: Service
    metadata:
      name: prefect
    spec:
      selector: {app: prefect}
      ports: [{port: 4200}]

  # Runs the flows, which hand their work to the Dask cluster.
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: worker
    spec:
      selector:
        matchLabels: {app: worker}
      template:
        metadata:
          labels: {app: worker}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *not-root
          containers:
            - name: worker
              image: pftools-cpu
              args: [prefect, worker, start, --pool, pftools, --type, process, --install-policy, never]
              env:
                - {name: PREFECT_API_URL, value: "http://prefect:4200/api"}
                - {name: PREFECT_API_AUTH_STRING, valueFrom: *password}
              envFrom:
                - configMapRef: {name: pftools}
                - secretRef: {name: store, optional: true}
              resources:
                requests: {cpu: "2", memory: 8Gi}
              volumeMounts: [{name: tls, mountPath: /etc/dask-tls, readOnly: true}]
              securityContext: *unprivileged
          volumes: [{name: tls, secret: {secretName: dask-tls}}]
