# Several layers of two language models in one banded ridge, against GPT-2's layer 8 alone.
# study.yaml says what to download, and shares its cache with this file.
kind: encoding
name: lebel, combined
output: combined
cache: results/cache
dataset:
  layout: lebel
  root: ds003020
  subjects: [UTS02, UTS03]
  test_stories: [wheretheressmoke]
features:
  gpt2: {type: language, model: openai-community/gpt2, layer: 8}
  gpt2-layers:
    type: language
    model: openai-community/gpt2
    layer: [6, 8, 10]
    combine: concatenate
    components: 256
  smollm2-layers:
    type: language
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    context: 256
    layer: [12, 16, 20]
    combine: concatenate
    components: 256
joint:
  combined: [gpt2-layers, smollm2-layers]
comparisons: [[combined, gpt2]]
