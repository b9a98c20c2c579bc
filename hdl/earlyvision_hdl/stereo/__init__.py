"""The stereo engine: a neuron for each pixel and disparity."""
