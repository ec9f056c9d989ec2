# Decode a held-out story of OpenNeuro ds003020 (LeBel et al., 2023). Fetch the data as study.yaml
# beside this file says.
kind: decoding
name: lebel-decoding
output: decoded
dataset:
  layout: lebel
  root: ds003020
  subjects: [UTS02, UTS03]
  test_stories: [wheretheressmoke]
language_model: {model: openai-community/gpt2}
search: {beam: 200}
# converter: {reference: UTS03}   # read UTS02 with UTS03's decoder instead
