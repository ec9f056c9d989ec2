# One deployment for each kind of study. To schedule a study of your own:
#   prefect deploy --prefect-file deploy/prefect.yaml --name perspective \
#     --param study_file=s3://lab/study.yaml --cron "0 2 * * *"
name: pftools

# The worker has pftools installed, so there is no code to fetch.
pull: []

deployments:
  - name: perspective
    description: Run or resume the perspective study at a path or URL that the worker can read.
    entrypoint: pftools_flows.perspective.flow.perspective_study
    work_pool: &pool
      name: pftools
  - name: encoding
    description: Run or resume the encoding study at a path or URL that the worker can read.
    entrypoint: pftools_flows.encoding.flow.encoding_study
    work_pool: *pool
  - name: decoding
    description: Run or resume the decoding study at a path or URL that the worker can read.
    entrypoint: pftools_flows.decoding.flow.decoding_study
    work_pool: *pool
