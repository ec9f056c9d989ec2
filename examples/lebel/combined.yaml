# Several layers of GPT-2, GPT-4's answers and the position in the story in one banded ridge,
# against GPT-2's layer 8 alone. study.yaml and gpt4-answers.yaml say what to download.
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
  layers:
    type: language
    model: openai-community/gpt2
    layer: [6, 8, 10]
    combine: concatenate
    components: 256
  answers: {type: questions, answers: ds003020/gpt4_answers.tsv.gz}
  position: {type: position}
joint:
  layers-position: [layers, position]
  combined: [layers, answers, position]
comparisons: [[combined, gpt2], [layers-position, gpt2]]
