# Readable maps from a local model: Flan-T5 answers the compact bank for a few hundred spans, a
# small encoder learns from it, and selection keeps the questions that matter.
# study.yaml says what to download, and shares its cache with this file.
kind: encoding
name: lebel, questions
output: questions
cache: results/cache
dataset:
  layout: lebel
  root: ds003020
  subjects: [UTS02, UTS03]
  test_stories: [wheretheressmoke]
features:
  questions:
    type: questions
    model: google/flan-t5-base
    distillation: {spans: 400}   # few, for a CPU; with a GPU, take 20000
    select: stability
  gpt2: {type: language, model: openai-community/gpt2, layer: 8}
  rate: {type: word_rate}
