"""Fetch SmolLM2 from Hugging Face and convert it, once, to the GGUF file that llama.cpp loads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from platformdirs import user_cache_path

NAME = "SmolLM2-135M-Instruct"
REPOSITORY = f"HuggingFaceTB/{NAME}"

Tensor = NDArray[np.float32]


def cached_gguf() -> Path:
    """Return the converted model, making it first if the cache has none."""
    path = user_cache_path("haltwire") / "models" / f"{NAME}-f16.gguf"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted conversion must not be mistaken for a finished one.
        partial = path.with_suffix(".partial")
        _convert(partial)
        partial.replace(path)
    return path


def _convert(destination: Path) -> None:
    config = _download_json("config.json")
    writer = gguf.GGUFWriter(destination, "llama")
    _add_architecture(writer, config)
    _add_tokenizer(writer, config)
    _add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(NAME)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = _download_json("tokenizer.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_download_json("tokenizer_config.json")["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in _read_safetensors(_download("model.safetensors")):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _interleave_halves(tensor, head_size)
        # llama.cpp needs the one-dimensional norm weights at full precision.
        stored = tensor if tensor.ndim == 1 else tensor.astype(np.float16)
        writer.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", stored)


def _interleave_halves(projection: Tensor, head_size: int) -> Tensor:
    """Reorder each head's rows: Transformers rotates its two halves, llama.cpp adjacent pairs."""
    halves = projection.reshape(-1, 2, head_size // 2, projection.shape[1])
    return halves.swapaxes(1, 2).reshape(projection.shape)


def _read_safetensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Yield a file's bfloat16 tensors as float32, since numpy has no bfloat16."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.memmap(path, mode="r", offset=file.tell())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and this converter reads only BF16.")
        start, end = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        bits = data[start:end].view("<u2").astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(entry["shape"])


def _download(filename: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, filename))


def _download_json(filename: str) -> Any:
    return json.loads(_download(filename).read_bytes())
