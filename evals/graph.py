"""Writes the graph that runs the pinned encoder's tensors. Needs the `train` extra.

    python -m evals.graph

The published graph has over 600 small operations, which ONNX Runtime takes a long time to load and fuse. This
one is fused already, and holds no weights: each tensor is named by its place in the pinned file.
"""

from itertools import count
from typing import Any

import onnx
from onnx import TensorProto, helper

from s1a.decisions.local import download, network

_LAYERS, _HEADS = 6, 12
_FUSED = "com.microsoft"
_EPSILON = 1e-12


class _Builder:
    def __init__(self, published: bytes) -> None:
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []
        self._published = published
        self._names = (f"n{number}" for number in count())
        graph = onnx.load_from_string(published).graph
        self._by_name = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "MatMul" and node.input[1] in self._by_name:
                layer = node.name.strip("/").removesuffix("/MatMul").replace("/", ".")
                self._by_name[f"{layer}.weight"] = self._by_name[node.input[1]]

    def place(self, name: str) -> int:
        return self._published.index(self._by_name[name].raw_data)

    def tensor(self, name: str) -> str:
        source = self._by_name[name]
        tensor = TensorProto(name=name, dims=source.dims, data_type=source.data_type)
        tensor.data_location = TensorProto.EXTERNAL
        where = {"location": network.TENSOR_FILE, "offset": self.place(name), "length": len(source.raw_data)}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = next(self._names)
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def product(self, hidden: str, name: str) -> str:
        return self.node("MatMul", hidden, self.tensor(f"{name}.weight"))

    def normalised(self, hidden: str, skip: str, name: str, *bias: str) -> str:
        scale, shift = (self.tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node(
            "SkipLayerNormalization", hidden, skip, scale, shift, *bias, domain=_FUSED, epsilon=_EPSILON
        )

    def added_back(self, inner: str, hidden: str, name: str) -> str:
        bias = self.tensor(f"{name}.dense.bias")
        return self.normalised(self.product(inner, f"{name}.dense"), hidden, name, bias)

    def layer(self, hidden: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        biases = self.node("Concat", *(self.tensor(f"{part}.bias") for part in parts), axis=0)
        projected = [self.product(hidden, part) for part in parts]
        mixed = self.node("MultiHeadAttention", *projected, biases, "real", domain=_FUSED, num_heads=_HEADS)
        hidden = self.added_back(mixed, hidden, f"{name}.attention.output")
        dense = f"{name}.intermediate.dense"
        inner = self.node(
            "BiasGelu", self.product(hidden, dense), self.tensor(f"{dense}.bias"), domain=_FUSED
        )
        return self.added_back(inner, hidden, f"{name}.output")


def main() -> None:
    builder = _Builder(download.fetch(download.NETWORK).read_bytes())
    tables = [builder.place(f"embeddings.{kind}_embeddings.weight") for kind in ("word", "position")]
    if tables != [network.WORDS_AT, network.POSITIONS_AT]:
        raise SystemExit(f"Set WORDS_AT and POSITIONS_AT in {network.__name__} to {tables}.")
    marks = builder.node("Gather", builder.tensor("embeddings.token_type_embeddings.weight"), "marks")
    hidden = builder.normalised("tokens", marks, "embeddings")
    for layer in range(_LAYERS):
        hidden = builder.layer(hidden, f"encoder.layer.{layer}")
    describe, shape = helper.make_tensor_value_info, ["rows", "length"]
    inputs = [
        describe("tokens", TensorProto.FLOAT, [*shape, network.WIDTH]),
        describe("marks", TensorProto.INT32, shape),
        describe("real", TensorProto.INT32, shape),
    ]
    output = describe(hidden, TensorProto.FLOAT, [*shape, network.WIDTH])
    graph = helper.make_graph(builder.nodes, "encoder", inputs, [output], builder.tensors)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    network.GRAPH.write_bytes(
        helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
    )


if __name__ == "__main__":
    main()
