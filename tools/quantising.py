"""Turning a reader's inner convolutions to 8 bits, which run over twice as fast.

The first has a single channel and gains nothing, and the last must give fine values.
"""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from lidwatch.models.graphs import pack_model

_KEPT_PERCENT = 99.999  # of the activations; the few above are clipped
_TYPES = {np.int8: schema.TensorType.INT8, np.int32: schema.TensorType.INT32}


def quantised(content: bytes, examples: np.ndarray) -> bytes:
    """`examples` is a batch of inputs, from which each layer's range is taken."""
    interpreter = Interpreter(
        model_content=content,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    interpreter.resize_tensor_input(0, examples.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, examples)
    interpreter.invoke()
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]

    def retype(index: int, kind: type, scales: np.ndarray, zero: int = 0) -> None:
        tensor = graph.tensors[index]
        tensor.type = _TYPES[kind]
        tensor.quantization = schema.QuantizationParametersT(
            scale=list(scales), zeroPoint=[zero] * len(scales)
        )
        if tensor.buffer:
            steps = np.rint(interpreter.get_tensor(index).T / scales).T.astype(kind)
            model.buffers[tensor.buffer].data = np.frombuffer(steps.tobytes(), np.uint8)

    def narrow(index: int) -> float:
        scale = np.percentile(interpreter.get_tensor(index), _KEPT_PERCENT) / 255
        retype(index, np.int8, [scale], zero=-128)  # it follows a ReLU
        return scale

    def float_twin(index: int) -> int:
        graph.tensors.append(schema.TensorT(shape=graph.tensors[index].shape, name=f"float{index}"))
        return len(graph.tensors) - 1

    def conversion(code: int, source: int, target: int) -> schema.OperatorT:
        model.operatorCodes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)
        )
        return schema.OperatorT(len(model.operatorCodes) - 1, [source], [target])

    first, *inner, last = graph.operators
    entry, exit_ = first.outputs[0], last.inputs[0]
    scale = narrow(entry)
    for layer in inner:
        _, weights, bias = layer.inputs
        weight_scales = np.abs(interpreter.get_tensor(weights)).max(axis=(1, 2, 3)).clip(1e-6) / 127
        retype(weights, np.int8, weight_scales)
        retype(bias, np.int32, weight_scales * scale)
        scale = narrow(layer.outputs[0])
    first.outputs, last.inputs = [float_twin(entry)], [float_twin(exit_), *last.inputs[1:]]
    graph.operators = [
        first,
        conversion(schema.BuiltinOperator.QUANTIZE, first.outputs[0], entry),
        *inner,
        conversion(schema.BuiltinOperator.DEQUANTIZE, exit_, last.inputs[0]),
        last,
    ]
    return pack_model(model)
