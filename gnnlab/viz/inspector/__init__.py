"""`inspect_model`: the forward pass of a model at one node, step by step.

`traces` defines the numbers of one node, and `convolution`, `attention` and `gated` record them from a model.
`layer_frames` and `output_frames` draw them, with `frames`, `tables` and `nodes`. `figure` adds the controls.
"""
