"""What the lattices of neurons share: line processors, weights, the phase schedule and the neuron."""
