# An encoding study. Fill it in, then: pftools check study.yaml, and pftools run study.yaml
# Paths are relative to this file. Times are in seconds.
kind: encoding
output: results

dataset:
  layout: lebel   # OpenNeuro ds003020, whole or in part
  root: ds003020
  subjects: [UTS03]
  test_stories: [wheretheressmoke]
  # stories: [adollshouse, avatar]   # train on these only
  # exclude: [legacy]                # or on all but these
  # regions: {UTS03: {auditory: rois/UTS03_ac.nii.gz}}

# In a BIDS dataset each task is a story. `pftools init encoding --from FOLDER` fills this in.
# dataset: {layout: bids, root: ds, words: "ds/stimuli/{story}.TextGrid", test_stories: [last]}

# Any other data goes in a table with a row per person and hearing of a story. Its columns are
# subject, story, responses, words, and optionally audio, confounds, mask, mesh, tr and onset.
# dataset: {layout: manifest, path: manifest.tsv, test_stories: [last], onset: 0}

# Each space gets a model. Of several layers, the training stories choose one.
features:
  gpt2: {type: language, model: openai-community/gpt2, layer: 8}
  rate: {type: word_rate}
  # asked: {type: questions, model: google/flan-t5-base}   # see `pftools init questions`
  # whisper: {type: speech, model: openai/whisper-tiny, layer: [2, 4]}
  # phonemes: {type: phonemes}
  # sound: {type: spectrum}
  # eng1000: {type: vectors, path: ds003020/derivative/english1000sm.hf5}
  # mine: {type: array, path: features/}   # STORY.npy or STORY.tsv, with a row per volume

# Banded ridge over several spaces, and the variance that each explains alone.
# joint: {both: [gpt2, rate]}

# comparisons: [[gpt2, rate]]

statistics:
  permutations: 1000
  seed: 0
  alpha: 0.05   # false discovery rate of the maps
