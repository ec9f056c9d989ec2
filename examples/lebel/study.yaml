# GPT-2 against the word rate on OpenNeuro ds003020 (LeBel et al., 2023). Beside this file:
#   datalad clone https://github.com/OpenNeuroDatasets/ds003020
#   cd ds003020/derivative
#   datalad get TextGrids respdict.json preprocessed_data/UTS0[23] pycortex-db/UTS0[23]/transforms
kind: encoding
name: lebel
output: results
dataset:
  layout: lebel
  root: ds003020
  subjects: [UTS02, UTS03]
  test_stories: [wheretheressmoke]
features:
  gpt2: {type: language, model: openai-community/gpt2, layer: 8}
  rate: {type: word_rate}
