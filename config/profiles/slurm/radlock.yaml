cluster: true
device: cuda
shards: 4
