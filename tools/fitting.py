"""Fitting a network to a pool of patches, and writing it as a reader.

A patch's labels are a reader's right outputs: an opening, two offsets and then the share of each
state. NaN is unknown.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from lidwatch.tracking.neural import readers
from tools.quantising import quantised
from tools.reader_network import to_litert

_MEASURES, _MEASURE_SCALE = readers.FIRST_LOGIT, 0.1


def standardised(patches: torch.Tensor) -> torch.Tensor:
    """A batch as `PatchReader` feeds it."""
    pictures = torch.from_numpy(readers.LOG_LEVELS)[patches[:, None].int()]
    pictures -= pictures.mean((2, 3), keepdim=True)
    pictures /= pictures.square().mean((2, 3), keepdim=True).sqrt() + readers.DEVIATION_FLOOR
    return pictures.contiguous(memory_format=torch.channels_last)


def _outputs(network: nn.Module, pictures: torch.Tensor) -> torch.Tensor:
    if not isinstance(network, nn.Sequential):
        return network(pictures)
    with torch.autocast("cpu", torch.bfloat16):
        features = network[:-1](pictures)
    return network[-1](features.float()).flatten(1)


class _ReadingLoss(nn.Module):
    def forward(self, outputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        measures, true = outputs[:, :_MEASURES] * _MEASURE_SCALE, labels[:, :_MEASURES]
        true[::2, readers.OFFSET_X] *= -1  # those patches were mirrored
        errors = functional.smooth_l1_loss(measures, true.nan_to_num(), beta=0.02, reduction="none")
        sizes = (errors * true.isfinite()).mean(0) @ torch.tensor([8, 1.5, 1.5])
        return sizes + functional.cross_entropy(outputs[:, _MEASURES:], labels[:, _MEASURES:])


def fit(
    network: nn.Module,
    patches: np.ndarray,
    labels: np.ndarray,
    steps: int,
    batch: int,
    rate: float,
    loss_of: nn.Module | None = None,
) -> nn.Module:
    """Train `network` on random batches, half of each mirrored. `loss_of` may learn too."""
    loss_of = loss_of or _ReadingLoss()
    network = network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(
        [*network.parameters(), *loss_of.parameters()], weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    running = 0.0
    for number in range(steps):
        rows = torch.randint(len(patches), (batch,)).numpy()
        pictures, true = torch.from_numpy(patches[rows]), torch.from_numpy(labels[rows])
        pictures[::2] = pictures[::2].flip(-1)
        loss = loss_of(_outputs(network, standardised(pictures)), true)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        running += 0.01 * (loss.item() - running)
        if (number + 1) % (steps // 10) == 0:
            print(f"step {number + 1} of {steps}: loss {running:.3f}", flush=True)
    return network.eval()


@torch.no_grad()
def predict(network: nn.Module, patches: np.ndarray) -> np.ndarray:
    """The labels that `network` gives, from each patch and its mirror image."""
    found = []
    for batch in torch.from_numpy(patches).split(256):
        plain, mirrored = (
            _outputs(network, standardised(view)) for view in (batch, batch.flip(-1))
        )
        mirrored[:, readers.OFFSET_X] *= -1
        measures, logits = ((plain + mirrored) / 2).tensor_split([_MEASURES], 1)
        found.append(torch.cat([measures * _MEASURE_SCALE, logits.softmax(1)], 1))
    return torch.cat(found).numpy()


def as_reader(network: nn.Sequential, patches: np.ndarray, measures: int = _MEASURES) -> bytes:
    """The 8-bit LiteRT file, with its ranges taken from `patches`."""
    scales = torch.ones(network[-1].out_channels)
    scales[:measures] = _MEASURE_SCALE
    examples = standardised(torch.from_numpy(patches[:: len(patches) // 2000]))
    content = to_litert(network, patches.shape[:0:-1], scales)
    return quantised(content, examples.permute(0, 2, 3, 1).numpy())
