"""Write a model of 100 kB that llama.cpp and Ollama can serve: tiny.py OUT.gguf.

Its one layer adds nothing, so each token depends on the last one alone. The chat
templates beside this file end a prompt with a cue, and the cue selects a script.
A token is one byte, apart from the cues and the pieces of the scripts.
"""

import sys
from itertools import pairwise
from pathlib import Path

import gguf
import numpy as np

END = "</s>"
CALL = '\n{"name": "word_count", "arguments": {"path": "notes.txt"}}\n'
SCRIPTS = [
    ["<|count|>", "<tool_call>", CALL, "</tool_call>", END],
    ["<|answer|>", "Counted", "▁them", "▁all.", END],
    ["<|endless|>", "▁again", "▁and", "▁again"],
]
WIDTH = 32


def write(path: str) -> None:
    pieces = list(dict.fromkeys(p for script in SCRIPTS for p in script if p != END))
    tokens = ["<unk>", "<s>", END, *(f"<0x{byte:02X}>" for byte in range(256)), "▁"]
    kind = gguf.TokenType
    kinds = [kind.UNKNOWN, kind.CONTROL, kind.CONTROL, *[kind.BYTE] * 256, kind.NORMAL]
    tokens += pieces
    kinds += [kind.NORMAL if p.startswith("▁") else kind.USER_DEFINED for p in pieces]

    # Each piece has a dimension of its own. Any other token leads to the end.
    dimensions = [pieces.index(t) + 1 if t in pieces else 0 for t in tokens]
    embedding = np.eye(WIDTH, dtype=np.float32)[dimensions]
    output = np.zeros_like(embedding)
    output[tokens.index(END), 0] = 10
    for script in SCRIPTS:
        for piece, following in pairwise(script):
            output[tokens.index(following), pieces.index(piece) + 1] = 10

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(65536)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_head_count_kv(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    writer.add_chat_template(Path(__file__).with_name("template.jinja").read_text())

    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write(sys.argv[1])
