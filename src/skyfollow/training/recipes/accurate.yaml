# The shipped `accurate` model: a larger backbone on finer crops, with both of the first paper's modules.
based_on: default
steps: 10000
backbone_rate: 0.002
crop_sides: [128, 160, 128, 192]
network:
  backbone: resnet18.a1_in1k
  taps: [layer2, layer3.0, layer3]
  frozen: [conv1]
  width: 96
  tower: [3, 5, 5, 5, 3]
  templates: 2
  focus: true
crop: {unit: 64, side: 128, sharpen: 2}
rule:
  crowd_side: 160
  wide_side: 256
  sweep_side: 160
  lost_pixels: 120000
  size_rate: 0.6
  learning_rate: 0.12
  unbroken_rivalry: 0.7
  sudden_weight: 3
