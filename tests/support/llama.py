"""A real model server on loopback: llama.cpp, whose `llama-server` must be on the PATH, with a small model."""

import json
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from support.servers import eventually

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 1_024
TOOL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# That model was trained to call tools in this form, but its own template has no place for them.
_TOOL_TEMPLATE = """\
{%- for message in messages -%}
{{ '<|im_start|>' + ('user' if message.role == 'tool' else message.role) + '\\n' + (message.content or '') }}
{%- if loop.first and tools -%}
{{ '\\n\\nYou have access to the following tools:\\n<tools>' + (tools | tojson) + '</tools>\\n\\n' }}
{{- 'To call them, the output MUST be in this format, with no other text:\\n' }}
{{- '<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>' }}
{%- endif -%}
{%- if message.tool_calls -%}
<tool_call>[
{%- for call in message.tool_calls -%}
{{ '' if loop.first else ', ' -}}
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
{%- endfor -%}
]</tool_call>
{%- endif -%}
{{ '<|im_end|>\\n' }}
{%- endfor -%}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif -%}
"""


@contextmanager
def llama_server(folder, model=MODEL, context=CONTEXT):
    """Yields a client of the server's own routes, whose `log` and `process` are the server's."""
    _write_gguf(folder / "model.gguf", model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --ctx-size {context} --parallel 1 --threads 1 --seed 1 --temp 0 --slots"
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            ["llama-server", "--model", folder / "model.gguf", *flags.split()], stdout=log, stderr=log
        )
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
            eventually(lambda: process.poll() is not None or _is_ready(client))
            assert process.poll() is None, (folder / "log").read_text()
            client.log, client.process = folder / "log", process
            yield client
    finally:
        process.kill()
        process.wait()


def _is_ready(client):
    with suppress(httpx.TransportError):
        return client.get("/health").is_success
    return False


def _write_gguf(path, model):
    """Its makers publish this model only as safetensors, and conda-forge's llama.cpp comes without the converter."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(model, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_TOOL_TEMPLATE if model == TOOL_MODEL else chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(hf_hub_download(model, "model.safetensors")).items():
        weights, kind = tensor.float().numpy(), None
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head's channels, and transformers its two halves.
            weights = weights.reshape(-1, 2, head_width // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weights = gguf.quantize(weights, kind)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
