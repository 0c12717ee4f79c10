"""Safetensors to GGUF, for models that are published in no other form.

Tensors are written one at a time, so memory stays near the size of the largest.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that weights come in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from chinwag.core.errors import ChinwagError

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
# llama.cpp knows a tokenizer's way of cutting words by a name; we know it by its first step.
WORD_CUTTERS = {"Digits": "smollm", "Split": "llama-bpe"}
Q4_0, Q8_0 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0
# From this width on (some 1.7B parameters), a model bears 4-bit weights, and a processor needs their speed.
WIDE = 2048
# All that a conversion reads. A mirror of the hub may hold none of the other files that a repository lists.
NEEDED = re.compile(r"[^/]+\.safetensors|tokenizer(_config)?\.json|chat_template\.jinja")


@dataclass(frozen=True)
class Tensor:
    """One tensor's name and shape, and the file that holds it."""

    file: Path
    name: str
    shape: tuple[int, ...]


Progress = Callable[[Sequence[Tensor]], Iterable[Tensor]]


def check(config: dict[str, Any]) -> None:
    """Refuses a model that we would convert wrongly, before its weights are downloaded."""
    if config.get("model_type") not in ARCHITECTURES or config.get("rope_scaling"):
        raise ChinwagError(
            f"I can't convert this {config.get('model_type')} model from safetensors: name a GGUF file of it."
        )


def convert(folder: Path, target: Path, progress: Progress) -> None:
    """Writes the model in `folder` to `target`."""
    config = _read(folder / "config.json")
    check(config)
    architecture = ARCHITECTURES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, config)

    tensors = _tensors(folder)
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        if name is None:
            raise ChinwagError(f"I can't convert the tensor {tensor.name}: name a GGUF file of this model.")
        if len(tensor.shape) == 1:
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), 4 * tensor.shape[0])
        else:
            rows, width = gguf.quant_shape_to_byte_shape(tensor.shape, _precision(tensor, config))
            writer.add_tensor_info(name, (rows, width), np.dtype(np.uint8), rows * width, _precision(tensor, config))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor in progress(tensors):
        values = _values(tensor, config)
        writer.write_tensor_data(values if values.ndim == 1 else gguf.quantize(values, _precision(tensor, config)))
    writer.close()


def _precision(tensor: Tensor, config: dict[str, Any]) -> gguf.GGMLQuantizationType:
    if config["hidden_size"] >= WIDE and ".layers." in tensor.name:
        return Q4_0
    return Q8_0


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _tensors(folder: Path) -> list[Tensor]:
    found = []
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, framework="np") as weights:
            names = weights.keys()
            found += [Tensor(file, name, tuple(weights.get_slice(name).get_shape())) for name in names]
    return found


def _values(tensor: Tensor, config: dict[str, Any]) -> NDArray[np.float32]:
    with safe_open(tensor.file, framework="np") as weights:
        values: NDArray[np.float32] = weights.get_tensor(tensor.name).astype(np.float32)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    count = heads.get(tensor.name.split(".")[-2])
    if count:
        # Transformers rotates the two halves of each head; llama.cpp rotates neighbouring pairs.
        return values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return values


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    options = _read(folder / "tokenizer_config.json")
    steps = (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [{}])
    if steps[0].get("type") not in WORD_CUTTERS:
        raise ChinwagError("I can't convert this model's tokenizer: name a GGUF file of it.")

    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(WORD_CUTTERS[steps[0]["type"]])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(tokens.index(options["eos_token"]))
    writer.add_add_bos_token(False)
    template = folder / "chat_template.jinja"
    writer.add_chat_template(template.read_text("utf-8") if template.exists() else options["chat_template"])
