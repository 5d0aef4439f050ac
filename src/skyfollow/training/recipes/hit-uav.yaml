# Fine-tuning on HIT-UAV's thermal images, with `--from default`. docs/fine-tuning.md explains each line.
task: light
steps: 500
checkpoint_every: 250
warm_up: 30
head_rate: 0.004
backbone_rate: 0.0008
averaging: 0.99
data:
  # A name is light_height_angle_0_frame. Images of one light and height are one flight, and stay on one side.
  - {layout: voc, path: hit-uav, cutouts: 1, validation: 0.2, group: '\d+_\d+'}
