# Real listeners and real fine-tuning, but one perspective: the groups are drawn at random, so no
# test of a group difference should find anything. Run prepare.py first.
kind: perspective
output: results
bold:
  participants: data/participants.tsv
  regions: [LATL, RATL, LPTL, LIPL, LPreM, LIFG]
  tr: 2
  onset: -20  # the first row starts at 20 s on the TextGrid's clock
  lag: 4
story:
  words: data/alice.TextGrid
models:
  base: google-bert/bert-base-uncased
  variants:
    space:
      corpus: &news [data/20news-bydate-train, data/20news-bydate-test]
      positive: [sci.space]
      negative: [sci.crypt]
      max_per_label: 300
    med: {corpus: *news, positive: [sci.med], negative: [sci.crypt], max_per_label: 300}
groups: {first: space, second: med}
controls: [[med, space], [space, base]]
statistics: {permutations: 1000, seed: 0}
