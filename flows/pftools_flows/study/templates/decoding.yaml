# A decoding study. Fill it in, then: pftools check study.yaml, and pftools run study.yaml
# Paths are relative to this file. Times are in seconds.
# A decoder recovers gist, not words, from hours of data of a person who consents and cooperates.
kind: decoding
output: results

dataset:
  layout: lebel   # OpenNeuro ds003020, whole or in part; or manifest, as in an encoding study
  root: ds003020
  subjects: [UTS03]
  test_stories: [wheretheressmoke]
  # stories: [adollshouse, avatar]   # train on these only
  # exclude: [legacy]                # or on all but these
  # regions: {UTS03: {auditory: rois/ac.nii.gz, speech: rois/speech.nii.gz}}   # for the word rate

language_model:
  model: openai-community/gpt2   # any causal model
  # finetune: {}                 # on the training transcripts, or {corpus: stories/}

search:
  beam: 200   # time grows with it

evaluation:
  nulls: 10   # sequences that show what chance scores; p does not depend on them

# More to decode: the experiments of OpenNeuro ds004510, and single runs with or without words.
# experiments: {root: ds004510, include: [imagined_speech, perceived_movie]}
# runs:
#   - {subject: UTS03, responses: new/daydream.hf5, task: imagined}

# Read the subjects with another person's decoder, through the stories that both heard.
# converter: {reference: UTS02}

# Use the decoders of an earlier study, and train none. Remove language_model then.
# decoder: ../earlier/results
