# Answers that were made elsewhere: GPT-4's to 86 questions, all of them and at most 35.
# The table has the columns story and row, and then one for each question. The answers are those
# that microsoft/automated-brain-explanations publishes. study.yaml says what else to download.
kind: encoding
name: lebel, GPT-4's answers
output: gpt4-answers
cache: results/cache
dataset:
  layout: lebel
  root: ds003020
  subjects: [UTS02, UTS03]
  test_stories: [wheretheressmoke]
features:
  all: {type: questions, answers: ds003020/gpt4_answers.tsv.gz}
  selected: {type: questions, answers: ds003020/gpt4_answers.tsv.gz, select: {at_most: 35}}
