# SiamReID's re-identification network as published: ResNet-50 on VRAI, 8 identities × 6 images, 120 epochs.
# With --from and an imported SiamMask, the run's model is the whole tracker.
task: reid
steps: 165000  # 120 epochs of 66,113 images, 48 a step
checkpoint_every: 5000
workers: 4
data: {layout: vrai, path: VRAI}
network: {backbone: resnet50.a1_in1k, height: 256, width: 256}
