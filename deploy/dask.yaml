# For the scheduler, its workers and the flow alike. Name this file in DASK_CONFIG.
distributed:
  comm:
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: &cert /etc/dask-tls/dask.crt
      scheduler: &identity
        cert: *cert
        key: /etc/dask-tls/dask.key
      worker: *identity
      client: *identity
  scheduler:
    # The dashboard opens only to the secret link that each run shows in the Prefect UI.
    preload: [pftools_flows.cluster.dashboard]
    http:
      routes: []
  worker:
    http:
      routes: []
