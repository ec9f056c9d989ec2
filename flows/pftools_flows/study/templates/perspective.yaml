# A perspective study. Fill it in, then: pftools check study.yaml, and pftools run study.yaml
# Paths are relative to this file. Times are in seconds.
kind: perspective
output: results

bold:
  # Columns: participant_id, group, path, and optionally onset and confounds. Each path is a
  # registered scan: NIfTI, GIFTI (either hemisphere), CIFTI, HDF5, or a time x region table.
  # For a BIDS dataset, `pftools init --from DIR` writes this section.
  participants: participants.tsv
  # exclude: [sub-07]   # IDs, or a file that lists them
  # mask: mask.nii.gz   # the voxels to analyse, on the scans' grid
  # mesh: lh.pial       # for surfaces other than fsaverage5
  # atlas: {path: atlas.nii.gz, labels: atlas.tsv}   # names the clusters
  # smoothing: 6        # FWHM in mm
  # high_pass: 0.008    # Hz
  # confounds: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z]
  # tr: 1.5             # needed where the files do not state it
  onset: 0              # how far into the scan the story's clock reads 0; may be negative
  lag: 4.5              # haemodynamic delay, or auto

story:
  segments: segments.tsv   # columns: onset, offset, text
  # Without a segment table, timed words are cut at pauses. Beside one, they supply its text.
  # words: {path: story.TextGrid, clock_offset: 0, cut: {pause: 0.25}}
  # ratings: ratings.tsv   # a row per segment, a column per rater

models:
  base: google-bert/bert-base-uncased   # a Hugging Face name, or a folder
  # One model is fine-tuned per variant. A corpus is a table with the columns text and label, or
  # a folder with a folder per label. For ISC and the base model's group encoding alone, delete
  # variants, groups and controls.
  variants:
    cheat: {corpus: stories.csv, positive: [cheating], negative: [other]}
    para: {corpus: stories.csv, positive: [paranoia], negative: [other]}
    # space: {corpus: news/, positive: [sci.space], negative: [sci.crypt], max_per_label: 300}
    # med: {corpus: news/, positive: [sci.med], negative: [sci.crypt], max_per_label: 300}
  components: 32

# Each group of the participants table, and the model of its perspective.
groups: {affair: cheat, paranoia: para}

# Other assignments of models that should explain less: a model per group, in the order above.
# controls: [[space, med], [med, space]]

statistics:
  permutations: 1000
  seed: 0
  alpha: 0.05           # family-wise level of the maps
  selection_q: 0.01     # false discovery rate at which voxels count as stimulus-locked
  cluster_extent: 100   # smallest cluster reported, in cubic millimetres
  cluster_area: 20      # the same on a surface, in square millimetres
