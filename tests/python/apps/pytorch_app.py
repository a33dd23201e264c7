"""A PyTorch app that runs two models in turn through the NNAPI backend. It exits with 3 if a result is wrong."""

import sys

import torch
from torch import nn
from torch.backends._nnapi.prepare import convert_model_to_nnapi

torch.set_grad_enabled(False)
torch.manual_seed(0)
layers = [nn.Conv2d(3, 8, 3), nn.Sigmoid(), nn.Conv2d(8, 4, 1)], [nn.Conv2d(3, 4, 1), nn.ReLU()]
models = [nn.Sequential(*each).eval() for each in layers]
frames = torch.randn(3, 1, 3, 16, 16)
converted = [convert_model_to_nnapi(torch.jit.trace(model, frames[0]), frames[0]) for model in models]
for frame in frames:
    for model, on_phone in zip(models, converted, strict=True):
        if not torch.allclose(on_phone(frame), model(frame), atol=1e-5):
            sys.exit(3)
