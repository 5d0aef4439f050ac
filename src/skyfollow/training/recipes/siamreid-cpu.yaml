# SiamReID's ResNet-50 embedder in about 25 minutes of one CPU core: small images, and only the last stage learns.
# The data is two views each of a few hundred vehicles, named as bus_0001_cam1.jpg.
task: reid
steps: 600
checkpoint_every: 300
frozen: [conv1, bn1, layer1, layer2, layer3]
identities: 24
images: 2
data: {layout: names, path: vehicle-reid, pattern: '(.+)_cam(\d+)'}
network: {backbone: resnet50.a1_in1k, height: 128, width: 128}
