# Needs the Dask operator, and the secrets `pftools` and `dask-tls`: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pftools
resources: [namespace.yaml, postgres.yaml, prefect.yaml, dask.yaml, network.yaml]

# Where you pushed the two images.
images:
  - {name: pftools-cpu, newName: registry.example.org/pftools, newTag: cpu}
  - {name: pftools-cuda, newName: registry.example.org/pftools, newTag: cuda}

configMapGenerator:
  - name: pftools
    options: {disableNameSuffixHash: true}
    literals:
      - DASK_CONFIG=/opt/pftools/dask.yaml
      - PFTOOLS_SCHEDULER=tls://pftools-scheduler:8786
      - DASK_DISTRIBUTED__DASHBOARD__LINK=http://127.0.0.1:8787/status
      # For a store other than Amazon's, add AWS_ENDPOINT_URL.
