# From the repository's root: prefect deploy --prefect-file deploy/prefect.yaml --all
name: pftools

# The worker has pftools installed, so there is no code to fetch.
pull: []

deployments:
  - name: perspective
    description: Run or resume the perspective study in a study file that the worker can read.
    entrypoint: pftools_flows.perspective.flow.perspective_study
    work_pool:
      name: pftools
  - name: encoding
    description: Run or resume the encoding study in a study file that the worker can read.
    entrypoint: pftools_flows.encoding.flow.encoding_study
    work_pool:
      name: pftools
