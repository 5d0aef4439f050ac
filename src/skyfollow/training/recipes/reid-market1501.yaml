# A check of the re-identification trainer in minutes of one CPU core: the paper's losses and sampler, with a light
# backbone and few steps.
task: reid
steps: 1300
checkpoint_every: 1300  # each validation embeds 19,281 images
data: {layout: market1501, path: market1501}
network: {backbone: mobilenetv4_conv_small.e2400_r224_in1k, height: 128, width: 64}
augmentation: {mirroring: 0.5, erasing: 0.25}
# This backbone's first layers get gradients 50 times the others', and the paper's SGD at 0.01 wipes them out.
frozen: [conv_stem, bn1, blocks.0, blocks.1]
optimiser: adamw
schedule: [[0, 0.0001], [10, 0.001], [80, 0.001], [120, 0.00001]]
backbone_share: 0.4
