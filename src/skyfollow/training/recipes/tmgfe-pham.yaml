# The first paper's model and schedule, on its four data sets as they are downloaded. It needs a GPU.
task: siamese
steps: 1000000  # 20 epochs of SiamCAR's 600,000 pairs, 12 a step
checkpoint_every: 10000
workers: 8
data:
  - {layout: got10k, path: GOT-10k, validation: 0.01}
  - {layout: coco, path: COCO, validation: 0.01}
  - {layout: lasot, path: LaSOT, validation: 0.01}
  - {layout: imagenet-vid, path: ILSVRC2015, validation: 0.01}
