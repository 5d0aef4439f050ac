# A check of the re-identification trainer in minutes of one CPU core: the paper's losses, sampler and schedule,
# with a light backbone and few steps.
task: reid
steps: 1300
checkpoint_every: 1300  # each validation embeds 19,281 images
data: {layout: market1501, path: market1501}
network: {backbone: mobilenetv4_conv_small.e2400_r224_in1k, height: 128, width: 64}
augmentation: {mirroring: 0.5}
