# The paper's controls alone, which need no story corpus. README.md says what goes into data/.
kind: perspective
output: results/controls
bold:
  bids: {root: data/narratives, derivative: afni-smooth, task: prettymouth, space: MNI152NLin2009cAsym, desc: clean}
  exclude: data/narratives/code/scan_exclude.json
  grey_matter: true
story:
  segments: data/segments_ratings.csv
  words: {path: data/narratives/stimuli/gentle/prettymouth/align.csv, clock_offset: 21}
  ratings: {path: data/segments_ratings.csv, raters: ["*_IT", "*_JG", "*_MM", "*_VS", "*_YY"]}
models:
  variants:
    space: {corpus: &news [data/20news-bydate-train, data/20news-bydate-test], positive: sci.space, negative: sci.crypt}
    med: {corpus: *news, positive: sci.med, negative: sci.crypt}
groups: {affair: space, paranoia: med}
controls: [[med, space]]
