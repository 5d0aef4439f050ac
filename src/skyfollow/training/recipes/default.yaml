# The shipped `default` model. Paths start from the folder given with --data; docs/models.md says where the data is from.
task: light
steps: 20000
scenes: 32
calm: 0.3
crop_sides: [80, 96, 80, 128]
network: {templates: 2, focus: true, pham: false}
crop: {side: 80, sharpen: 2}
rule:
  crowd_side: 96
  wide_side: 112
  lost_pixels: 20000
  search_every: 3
  size_rate: 0.6
  learning_rate: 0.12
  unbroken_rivalry: 0.7
  sudden_weight: 3
data:
  - {layout: yolo, path: visdrone, scenes: 0.45, cutouts: 0.3}
  - {layout: yolo, path: coco, scenes: 0.19}
  - {layout: voc, path: voc, scenes: 0.05}
  - {layout: masks, path: duts, scenes: 0, cutouts: 0.56}
  - {layout: mask-videos, path: davis, scenes: 0.12, cutouts: 0.14}
  - {layout: sequences, path: vot-a, scenes: 0.035}
  - {layout: sequences, path: tinytlp, scenes: 0.02}
  - {layout: sequences, path: otb, scenes: 0.015}
  - {layout: sequences, path: vot2014, scenes: 0.01}
  - {layout: sequences, path: vot-tir, scenes: 0.005}
  - {layout: sequences, path: more-otb, scenes: 0.055}
  - {layout: tracks, path: mot15, scenes: 0.05}
