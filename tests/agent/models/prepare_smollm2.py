"""Make SmolLM2 fit for `test_real_model.py`: a GGUF file, and a chat template for each server.

    python prepare_smollm2.py FOLDER [MODEL]

Needs `gguf`, `numpy` and `huggingface_hub`, which are not among the project's dependencies.
The model's own template drops tools. These list them and add two worked examples, without
which so small a model gives no usable call.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

EXAMPLES = """<|im_start|>user
<context>
Monday 2030-01-07 09:15. Speaking: owner.
"Desk Fan" (fan, Study) on=unknown speed=unknown
</context>
Turn off the desk fan.<|im_end|>
<|im_start|>assistant
<tool_call>{"name": "device_set", "arguments": {"device": "Desk Fan", "on": false}}</tool_call>\
<|im_end|>
<|im_start|>user
<context>
Monday 2030-01-07 09:16. Speaking: owner.
"Hall Lamp" (light, Hall) on=unknown brightness=unknown color_temp=unknown color=unknown
</context>
Turn on the hall lamp.<|im_end|>
<|im_start|>assistant
<tool_call>{"name": "device_set", "arguments": {"device": "Hall Lamp", "on": true}}</tool_call>\
<|im_end|>
<|im_start|>tool
confirmed<|im_end|>
<|im_start|>assistant
Done.<|im_end|>
"""

MODELFILE = '''FROM ./smollm2.gguf
PARAMETER temperature 0
PARAMETER num_ctx 4096
PARAMETER num_thread 1
PARAMETER stop "<|im_end|>"
TEMPLATE """<|im_start|>system
{{ .System }}
You have these tools:
{{ range .Tools }}{{ json .Function }}
{{ end }}<|im_end|>
EXAMPLES{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
'''.replace("EXAMPLES", EXAMPLES)

JINJA = """<|im_start|>system
{{ messages[0].content if messages[0].role == "system" else "" }}
You have these tools:
{% for tool in tools or [] %}{{ tool.function | tojson }}
{% endfor %}<|im_end|>
{{ EXAMPLES }}{% for m in messages if m.role != "system" %}<|im_start|>{{ m.role }}
{{ m.content or "" }}{% for call in m.tool_calls or [] -%}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
{{- "</tool_call>" }}{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}""".replace("EXAMPLES", repr(EXAMPLES))


def tensors(path):
    """Read bfloat16 safetensors, which numpy has no type for."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = data[start + first : start + last].view(np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def describe(writer, config, tokenizer):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in vocabulary])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(source, target):
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    describe(writer, config, json.loads((source / "tokenizer.json").read_bytes()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, weights in tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where the original rotates a head's two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, eight_bit), raw_dtype=eight_bit)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(folder, model="HuggingFaceTB/SmolLM2-135M-Instruct"):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    wanted = ["config.json", "tokenizer.json", "model.safetensors"]
    convert(Path(snapshot_download(model, allow_patterns=wanted)), folder / "smollm2.gguf")
    (folder / "Modelfile").write_text(MODELFILE)
    (folder / "template.jinja").write_text(JINJA)


if __name__ == "__main__":
    main(*sys.argv[1:])
