"""The encoder in torch, for training, and its export as changes to the pinned ONNX network."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from torch.nn import functional

from s1a.decisions.local import download

_BASE = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_FROZEN = ("word_embeddings", "position_", "pooler")
_LAYERS, _HEADS, _WIDTH = 6, 12, 384
# A processor without it emulates it, many times slower than float32.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Network:
    """Gives each token `outputs` logits."""

    def __init__(self, outputs: int) -> None:
        path = hf_hub_download(_BASE, "model.safetensors", revision=_REVISION)
        self._base = import_module("safetensors.torch").load_file(path)
        self.weights = {name: tensor.clone() for name, tensor in self._base.items()}
        self.weights |= {
            "head.weight": torch.randn(outputs, _WIDTH) * 0.02,
            "head.bias": torch.zeros(outputs),
        }
        self.trained = {
            name: tensor.requires_grad_()
            for name, tensor in self.weights.items()
            if not any(part in name for part in _FROZEN)
        }

    def __call__(
        self, rows: Sequence[Sequence[int]], marks: Sequence[Sequence[bool]], dropout: float = 0
    ) -> Any:
        """`marks` has one more fact about each token, which goes in as its type."""
        ids = padded(rows).long()
        real = ids != 0
        words = self.weights["embeddings.word_embeddings.weight"][ids]
        if dropout:
            # Dropping whole words keeps the network from resting on any one of them.
            words = words * (torch.rand(*ids.shape, 1) >= dropout)
        hidden = words + self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        types = self.weights["embeddings.token_type_embeddings.weight"]
        hidden = hidden + functional.embedding(padded(marks).long(), types)
        hidden = self._norm(hidden, "embeddings")
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            for layer in range(_LAYERS):
                hidden = self._layer(hidden, real, f"encoder.layer.{layer}")
        return self._linear(hidden.float(), "head")

    def optimiser(self, rate: float, steps: int) -> tuple[Any, Any]:
        """With its schedule."""
        fresh = [tensor for name, tensor in self.trained.items() if "head" in name or "token_type" in name]
        body = [tensor for tensor in self.trained.values() if all(tensor is not other for other in fresh)]
        groups = [{"params": body}, {"params": fresh, "lr": 8 * rate}]
        optimiser = torch.optim.AdamW(groups, lr=rate, weight_decay=0.0, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 40, 1 - step / steps)
        )
        return optimiser, schedule

    def export(self) -> dict[str, NDArray[Any]]:
        """Each change from the base, under the place of its tensor in the ONNX file."""
        network = download.fetch(download.NETWORK).read_bytes()
        arrays = {name: self.weights[f"head.{name}"].detach().numpy() for name in ("weight", "bias")}
        for name in sorted(self.trained.keys() & self._base.keys()):
            base = self._base[name].numpy()
            change = self.weights[name].detach().numpy() - base
            if base.ndim == 2 and name.startswith("encoder"):
                base, change = base.T, change.T  # ONNX multiplies from the right
            place = network.find(base.tobytes())
            if place < 0:
                raise SystemExit(f"{name} is not in the pinned ONNX network; check the two revisions.")
            scale = np.maximum(np.abs(change).max(axis=0), 1e-12) / 127
            arrays[f"change.{place}"] = np.ascontiguousarray(np.round(change / scale).astype(np.int8))
            arrays[f"scale.{place}"] = np.asarray(scale, dtype=np.float32)
        return arrays

    def _layer(self, hidden: Any, real: Any, name: str) -> Any:
        query, key, value = (
            self._linear(hidden, f"{name}.attention.self.{part}").unflatten(-1, (_HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        with torch.autocast("cpu", enabled=False):
            scores = query.float() @ key.float().transpose(-1, -2) * (_WIDTH / _HEADS) ** -0.5
            mixed = scores.masked_fill(~real[:, None, None], -1e4).softmax(-1) @ value.float()
        attended = self._linear(mixed.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        hidden = self._norm(hidden + attended, f"{name}.attention.output")
        inner = functional.gelu(self._linear(hidden, f"{name}.intermediate.dense"))
        return self._norm(hidden + self._linear(inner, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, hidden: Any, name: str) -> Any:
        return functional.linear(hidden, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, hidden: Any, name: str) -> Any:
        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(hidden, (_WIDTH,), weight, bias, 1e-12)


def padded(rows: Sequence[Sequence[float]]) -> Any:
    # Few distinct shapes keep the CPU kernels' cache small.
    width = -(-max(map(len, rows)) // 4) * 4
    return torch.tensor([[*row, *[0] * (width - len(row))] for row in rows], dtype=torch.float32)
