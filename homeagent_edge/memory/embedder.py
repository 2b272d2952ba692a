"""The worker process that turns texts into vectors: `python -m ... MODEL_FILE TOKENIZER_FILE`."""

import sys
from collections.abc import Callable

from homeagent_edge.support.worker_child import serve

MAX_TOKENS = 256


def load() -> Callable[[list[str]], list[bytes]]:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(sys.argv[2])
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
    wanted = [entry.name for entry in session.get_inputs()]

    def embed(text: str) -> bytes:
        """One at a time: a batch takes several times the memory, and shifts quantised vectors."""
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = session.run(None, {name: inputs[name] for name in wanted})[0][0]
        vector = np.nan_to_num(output.mean(axis=0) if output.ndim == 2 else output)
        vector = np.pad(vector, (0, -len(vector) % 8))  # its signs must fill whole bytes
        return bytes(np.round(vector * 127 / (abs(vector).max() or 1)).astype(np.int8).tobytes())

    return lambda texts: [embed(text) for text in texts]


if __name__ == "__main__":
    serve(load, list[str])
