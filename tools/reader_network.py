"""The readers' network in PyTorch, and the same network written as a LiteRT file."""

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from torch import nn

from lidwatch.models.graphs import pack_model


def make_network(channels: tuple[int, ...], size: tuple[int, int], outputs: int) -> nn.Sequential:
    """Three convolutions that halve a patch of `size`, one that keeps it, and one across it."""
    shapes = [*[(4, 2, 1)] * 3, (3, 1, 1), ((size[1] // 8, size[0] // 8), 1, 0)]
    layers, before = [], 1
    for after, (kernel, stride, padding) in zip(channels, shapes, strict=True):
        convolution = nn.Conv2d(before, after, kernel, stride, padding, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU()]
        before = after
    return nn.Sequential(*layers, nn.Conv2d(before, outputs, 1))


def to_litert(network: nn.Sequential, size: tuple[int, int], output_scales: torch.Tensor) -> bytes:
    """Fold each normalisation into its convolution and write the chain of them."""
    network = network.eval()
    convolutions = [
        nn.utils.fuse_conv_bn_eval(*network[at : at + 2]) for at in range(0, len(network) - 1, 3)
    ]
    graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0])
    model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])
    conv_2d = schema.BuiltinOperator.CONV_2D
    model.operatorCodes = [schema.OperatorCodeT(deprecatedBuiltinCode=conv_2d, builtinCode=conv_2d)]

    def add_tensor(values: torch.Tensor, is_constant: bool) -> int:
        values = values.detach().permute(0, 2, 3, 1) if values.ndim == 4 else values.detach()
        if is_constant:
            model.buffers.append(
                schema.BufferT(data=np.frombuffer(values.numpy().tobytes(), np.uint8))
            )
        buffer = len(model.buffers) - 1 if is_constant else 0
        graph.tensors.append(
            schema.TensorT(shape=list(values.shape), buffer=buffer, name=f"t{len(graph.tensors)}")
        )
        return len(graph.tensors) - 1

    picture = torch.zeros(1, 1, *size[::-1])
    flowing = add_tensor(picture, is_constant=False)
    for layer in [*convolutions, network[-1]]:
        is_last = layer is network[-1]
        scales = output_scales if is_last else torch.ones(layer.out_channels)
        options = schema.Conv2DOptionsT(
            padding=schema.Padding.SAME if any(layer.padding) else schema.Padding.VALID,
            strideW=layer.stride[1],
            strideH=layer.stride[0],
            fusedActivationFunction=0 if is_last else schema.ActivationFunctionType.RELU,
        )
        picture = layer(picture)
        inputs = [
            flowing,
            add_tensor(layer.weight * scales.view(-1, 1, 1, 1), True),
            add_tensor(layer.bias * scales, True),
        ]
        flowing = add_tensor(picture, is_constant=False)
        graph.operators.append(
            schema.OperatorT(
                inputs=inputs,
                outputs=[flowing],
                builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
                builtinOptions=options,
            )
        )
    graph.outputs = [flowing]
    return pack_model(model)
