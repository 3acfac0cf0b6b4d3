"""The teacher: the first three stages of a ResNet-18 that has learnt ImageNet.

It learns from few labels, which a small network cannot, and then labels every other picture.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

BACKBONE = "timm/resnet18.a1_in1k"
_ENLARGEMENT = 1.5


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = (
            nn.Conv2d(before, after, 3, stride, 1, bias=False),
            nn.BatchNorm2d(after),
        )
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)]
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else []))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu()))
        return (self.downsample(features) + change).relu()


class Teacher(nn.Module):
    """Takes the patches that a reader takes. Its parts are named as in the backbone's file."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(before, after), _Block(after, after))
            for before, after in ((64, 64), (64, 128), (128, 256))
        )
        weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)  # for grey
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.head = nn.Linear(256, outputs)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        enlarged = functional.interpolate(patches, scale_factor=_ENLARGEMENT, mode="bilinear")
        with torch.autocast("cpu", torch.bfloat16):
            features = functional.max_pool2d(self.bn1(self.conv1(enlarged)).relu(), 3, 2, 1)
            features = self.layer3(self.layer2(self.layer1(features)))
        return self.head(features.float().mean((2, 3)))
