"""Turns the publisher's Whisper safetensors into two int8 ONNX graphs, with no PyTorch.

encoder.onnx    mel, columns, places, counts -> heard_k0, heard_v0...: each layer's view of it
decoder.onnx    tokens, mask, wanted, counts, heard_*, past_* -> logits of `wanted` tokens, next_*
tokens.npy      token embeddings, which are mapped from the file, so few are ever in memory
positions.npy   the decoder's position embeddings
sinks.npy       see `Encoder.find_sinks`

The encoder takes only some `places` of the 30 s window, each filled from one of `columns`. `counts`
is the logarithm of how many places each stands for, which attention adds to its scores.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from .whisper_encoder import Encoder

HEAD_WIDTH = 64
_KEYS, _VALUES = [1, 2, 0], [1, 0, 2]


class Tensors:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            self._index, self._start = json.loads(file.read(size)), 8 + size

    def __contains__(self, name: str) -> bool:
        return f"model.{name}" in self._index

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        entry = self._index[f"model.{name}"]
        kind = {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
        offset = self._start + entry["data_offsets"][0]
        return np.asarray(
            np.memmap(self._path, kind, "r", offset, tuple(entry["shape"])), np.float32
        )

    def layers(self, half: str) -> list[str]:
        names = (f"{half}.layers.{number}" for number in range(64))
        return [name for name in names if f"{name}.fc1.weight" in self]


class Graph:
    """Values are named by strings. Arrays given as inputs become constants."""

    def __init__(self, weights: Tensors) -> None:
        self.weights = weights
        self.width = weights["encoder.conv1.bias"].size
        self.heads = self.width // HEAD_WIDTH
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        name = f"v{len(self._nodes)}"
        named = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, named, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def linear(self, x: str, name: str) -> str:
        """Weights are rounded to int8 with a scale for each output; inputs, as they come."""
        weight = self.weights[f"{name}.weight"]
        scale = np.maximum(np.maximum(weight.max(1), -weight.min(1)), 1e-9) / np.float32(127)
        rounded = np.empty(weight.shape[::-1], np.int8)
        for row in range(0, len(weight), 1024):  # in slices, to fit a small hub's memory
            rows = slice(row, row + 1024)
            rounded[:, rows] = np.rint(weight[rows] / scale[rows, None]).T
        peaks = ""
        if name.endswith("fc2"):  # a few rows have huge values, which would round the rest away
            peaks = self.op("ReduceMax", self.op("Abs", x), _ints(-1))
            x = self.op("Div", x, peaks := self.op("Max", peaks, np.float32(1e-6)))
        small, step, zero = (f"v{len(self._nodes)}{part}" for part in "qsz")
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [x], [small, step, zero]))
        y = self.op("Cast", self.op("MatMulInteger", small, rounded, zero), to=TensorProto.FLOAT)
        y = self.op("Mul", y, self.op("Mul", step, scale.astype(np.float32)))
        y = self.op("Mul", y, peaks) if peaks else y
        has_bias = f"{name}.bias" in self.weights
        return self.op("Add", y, self.weights[f"{name}.bias"]) if has_bias else y

    def learned(self, kind: str, x: str, name: str, **attributes: Any) -> str:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op(kind, x, weight, bias, **attributes)

    def norm(self, x: str, name: str) -> str:
        return self.learned("LayerNormalization", x, name)

    def split(self, x: str, name: str, order: list[int]) -> str:
        """A projection, with one slice for each attention head."""
        shape = np.array([-1, self.heads, HEAD_WIDTH], np.int64)
        return self.op("Transpose", self.op("Reshape", self.linear(x, name), shape), perm=order)

    def keys_and_values(self, x: str, name: str) -> tuple[str, str]:
        return self.split(x, f"{name}.k_proj", _KEYS), self.split(x, f"{name}.v_proj", _VALUES)

    def attend(self, x: str, name: str, keys: str, values: str, bias: str) -> str:
        queries = self.split(x, f"{name}.q_proj", _VALUES)
        scores = self.op("MatMul", self.op("Mul", queries, np.float32(HEAD_WIDTH**-0.5)), keys)
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, bias)), values)
        mixed = self.op("Transpose", mixed, perm=_VALUES)
        joined = self.op("Reshape", mixed, np.array([-1, self.width], np.int64))
        return self.linear(joined, f"{name}.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        wide = self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")
        return self.op("Add", x, self.linear(self.op("Gelu", wide), f"{layer}.fc2"))

    def save(self, path: Path) -> None:
        graph = helper.make_graph(
            self._nodes, path.stem, self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid("", 20)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def _ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def encoder(weights: Tensors) -> Graph:
    g = Graph(weights)
    x, counts = g.input("mel", 1, 80, "frames"), g.input("counts", "places")
    columns, places = (g.input(n, "places", kind=TensorProto.INT64) for n in ("columns", "places"))
    x = g.op("Gelu", g.learned("Conv", x, "encoder.conv1", pads=[1, 1]))
    x = g.op("Gelu", g.learned("Conv", x, "encoder.conv2", pads=[1, 1], strides=[2]))
    x = g.op("Transpose", g.op("Squeeze", x, _ints(0)), perm=[1, 0])
    positions = weights["encoder.embed_positions.weight"]
    x = g.op("Add", g.op("Gather", x, columns), g.op("Gather", positions, places))
    for layer in weights.layers("encoder"):
        normed, name = g.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"
        x = g.op("Add", x, g.attend(normed, name, *g.keys_and_values(normed, name), counts))
        x = g.feed_forward(x, layer)
    x = g.norm(x, "encoder.layer_norm")
    for number, layer in enumerate(weights.layers("decoder")):
        keys, values = g.keys_and_values(x, f"{layer}.encoder_attn")
        g.output(f"heard_k{number}", keys)
        g.output(f"heard_v{number}", values)
    return g


def decoder(weights: Tensors) -> Graph:
    g = Graph(weights)
    x, mask = g.input("tokens", "new", g.width), g.input("mask", "new", "all")
    counts, wanted = g.input("counts", "places"), g.input("wanted", "some", kind=TensorProto.INT64)
    for number, layer in enumerate(weights.layers("decoder")):
        normed, name = g.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"
        keys, values = g.keys_and_values(normed, name)
        keys = g.op("Concat", g.input(f"past_k{number}", g.heads, HEAD_WIDTH, "old"), keys, axis=2)
        past = g.input(f"past_v{number}", g.heads, "old", HEAD_WIDTH)
        values = g.op("Concat", past, values, axis=1)
        g.output(f"next_k{number}", keys)
        g.output(f"next_v{number}", values)
        x = g.op("Add", x, g.attend(normed, name, keys, values, mask))
        keys = g.input(f"heard_k{number}", g.heads, HEAD_WIDTH, "places")
        values = g.input(f"heard_v{number}", g.heads, "places", HEAD_WIDTH)
        normed = g.norm(x, f"{layer}.encoder_attn_layer_norm")
        x = g.op("Add", x, g.attend(normed, f"{layer}.encoder_attn", keys, values, counts))
        x = g.feed_forward(x, layer)
    last = g.norm(g.op("Gather", x, wanted), "decoder.layer_norm")
    g.output("logits", g.linear(last, "decoder.embed_tokens"))
    return g


def convert(source: Path, folder: Path) -> None:
    weights = Tensors(source / "model.safetensors")
    for name in ("tokenizer.json", "generation_config.json"):
        shutil.copyfile(source / name, folder / name)
    encoder(weights).save(folder / "encoder.onnx")
    decoder(weights).save(folder / "decoder.onnx")
    np.save(folder / "tokens.npy", weights["decoder.embed_tokens.weight"].astype(np.float16))
    np.save(folder / "positions.npy", weights["decoder.embed_positions.weight"])
    np.save(folder / "sinks.npy", Encoder(folder).find_sinks())
