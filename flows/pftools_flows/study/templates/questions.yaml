# An encoding study whose features are answers to yes/no questions, so that each map has a meaning.
# Fill it in, then: pftools check study.yaml (which counts the prompts), and pftools run study.yaml
kind: encoding
output: results

dataset:
  layout: lebel   # OpenNeuro ds003020; `pftools init encoding` shows how to name other data
  root: ds003020
  subjects: [UTS03]
  test_stories: [wheretheressmoke]
  # exclude: [legacy]                # or on all but these
  # regions: {UTS03: {auditory: rois/UTS03_ac.nii.gz}}

features:
  questions:
    type: questions
    model: google/flan-t5-base
    # endpoint: http://127.0.0.1:8000/v1   # ask `model` there; any key is in PFTOOLS_ENDPOINT_KEY
    # answers: answers.tsv                 # instead of a model: answers that were made elsewhere
    # questions: my-questions.txt          # or compact (35, the default), all (200), or a list
    # distil: false                        # ask about every span; by default, a student learns
    # distillation: {spans: 2000}          # from the answers to this many
    select: stability                      # or elastic_net, or {at_most: 20}; remove it to keep all
  gpt2: {type: language, model: openai-community/gpt2, layer: 8}   # the baseline

statistics:
  permutations: 1000
  seed: 0
  alpha: 0.05   # false discovery rate of the maps
