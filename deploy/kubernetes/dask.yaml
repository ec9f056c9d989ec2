apiVersion: v1
kind: List
items:
  - apiVersion: kubernetes.dask.org/v1
    kind: DaskCluster
    metadata:
      name: pftools
    spec:
      scheduler:
        spec:
          <<: &pod
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
            volumes: [{name: tls, secret: {secretName: dask-tls}}]
          containers:
            - <<: &container
                volumeMounts: [{name: tls, mountPath: /etc/dask-tls, readOnly: true}]
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
              name: scheduler
              image: pftools-cpu
              args: [dask, scheduler, --protocol, tls, --no-dashboard, --dashboard-address, ":8787"]
              envFrom: [{configMapRef: {name: pftools}}]
              ports:
                - {name: tcp-comm, containerPort: 8786}
                - {name: http-dashboard, containerPort: 8787}
              readinessProbe:
                tcpSocket: {port: http-dashboard}
              resources:
                requests: {cpu: "1", memory: 2Gi}
        service:
          type: ClusterIP
          selector: {dask.org/cluster-name: pftools, dask.org/component: scheduler}
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard}
      worker:
        replicas: 4
        spec:
          <<: *pod
          containers:
            - <<: *container
              name: worker
              image: pftools-cpu
              args:
                [dask, worker, "tls://pftools-scheduler:8786", --name, $(DASK_WORKER_NAME),
                 --nthreads, "1", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
              envFrom: &settings-and-keys
                - configMapRef: {name: pftools}
                - secretRef: {name: store, optional: true}
              resources:
                limits: {cpu: "1", memory: 4Gi}

  # Language models, and statistics on cuda, go to the workers that have the resource GPU.
  - apiVersion: kubernetes.dask.org/v1
    kind: DaskWorkerGroup
    metadata:
      name: pftools-gpu
    spec:
      cluster: pftools
      worker:
        replicas: 1
        spec:
          <<: *pod
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
          containers:
            - <<: *container
              name: worker
              image: pftools-cuda
              args:
                [dask, worker, "tls://pftools-scheduler:8786", --name, $(DASK_WORKER_NAME),
                 --nthreads, "1", --no-dashboard, --dashboard-address, "127.0.0.1:0",
                 --resources, GPU=1]
              envFrom: *settings-and-keys
              resources:
                limits: {cpu: "4", memory: 32Gi, nvidia.com/gpu: "1"}
