# The first paper's model in about an hour of one core with bf16: the ImageNet backbone frozen, on the `default` recipe's data.
# So few steps need small batches and AdamW. The schedule keeps the paper's shape.
# They also need a wide zoom, or the head learns to repeat the usual size.
task: siamese
steps: 1500
checkpoint_every: 300
pairs: 4
zoom: 0.45
validation_batches: 6
frozen: [all]
optimiser: adamw
schedule: [[0, 0.0001], [5, 0.0005], [10, 0.000232], [15, 0.000108], [20, 0.00005]]
averaging: 0.99
int8: true
data:
  - {layout: yolo, path: visdrone, scenes: 0.45}
  - {layout: yolo, path: coco, scenes: 0.15}
  - {layout: mask-videos, path: davis, scenes: 0.2}
  - {layout: sequences, path: vot-a, scenes: 0.08}
  - {layout: sequences, path: tinytlp, scenes: 0.07}
  - {layout: sequences, path: otb, scenes: 0.05}
