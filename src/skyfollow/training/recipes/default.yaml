# The shipped `default` model. Paths start from the folder given with --data; docs/models.md says where the data is from.
task: light
steps: 22000
data:
  - {layout: yolo, path: visdrone, scenes: 0.52, cutouts: 0.3}
  - {layout: yolo, path: coco, scenes: 0.2}
  - {layout: voc, path: voc, scenes: 0.06}
  - {layout: masks, path: duts, scenes: 0, cutouts: 0.54}
  - {layout: mask-videos, path: davis, scenes: 0.11, cutouts: 0.16}
  - {layout: sequences, path: vot-a, scenes: 0.035}
  - {layout: sequences, path: tinytlp, scenes: 0.03}
  - {layout: sequences, path: otb, scenes: 0.02}
  - {layout: sequences, path: vot2014, scenes: 0.015}
  - {layout: sequences, path: vot-tir, scenes: 0.005}
