# The shipped `fast` model: smaller crops, a shorter tower, and less searching.
based_on: default
backbone_rate: 0.003
crop_sides: [64, 80, 64, 96]
network: {templates: 2, focus: true, pham: false, tower: [3, 5, 3], frozen: [conv_stem]}
crop: {unit: 32, side: 64, sharpen: 2}
rule:
  crowd_side: 64
  wide_side: 80
  sweep_side: 64
  lost_pixels: 12000
  survey_every: 64
  search_every: 3
  learn_every: 6
  probation: 10
  sure: 1.5
  size_rate: 0.6
  learning_rate: 0.24
  sudden_weight: 3
