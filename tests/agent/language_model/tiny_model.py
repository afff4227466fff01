"""A real server that we did not write, llama.cpp's, with a model that is far too small: SmolLM2-135M-Instruct."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import requests

from deploy.local.processes import Process, free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "tiny-key"


@contextmanager
def llama_server(folder):
    """Its address. Its context is as short as Ollama's is by default."""
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    assert program, "Put llama.cpp's llama-server on the PATH, or name it in LLAMA_SERVER."
    _convert(weights := folder / "tiny.gguf")
    port = free_port()
    options = {"model": weights, "host": "127.0.0.1", "port": port, "ctx-size": 4096, "threads": 1, "api-key": KEY}
    command = [program, "--parallel", 1, *(word for name, value in options.items() for word in (f"--{name}", value))]

    def is_ready():
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
        except requests.RequestException:
            return False

    with Process(command, folder / "llama.log", env=os.environ) as server:
        server.wait_for(is_ready)
        yield f"http://127.0.0.1:{port}/v1"


def _convert(target):
    """The publisher's safetensors as GGUF, in 8 bits."""
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors", "merges.txt"]))
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(folder / "model.safetensors").items():
        array, own = tensor.float().numpy(), names.get_name(name, try_suffixes=[".weight"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, and not two halves
            array = array.reshape(count, 2, -1, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        if array.ndim == 1:
            writer.add_tensor(own, array)
        else:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(own, gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
