"""ONNX Runtime on a published conversion of MiniLM, with texts of similar length together."""

import os

from turns import end_turn, task

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL, BATCH_SIZE = "Xenova/all-MiniLM-L6-v2", 16


def encoder(int8):
    """A function from texts to the means of their tokens' vectors."""
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, f"onnx/model{'_quantized' * int8}.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.no_padding()

    def encode(texts):
        rows = [one.ids for one in tokenizer.encode_batch(texts)]
        lengths, vectors = np.array([len(row) for row in rows]), np.empty((len(rows), 384), np.float32)
        for items in np.array_split(lengths.argsort(), max(len(rows) // BATCH_SIZE, 1)):
            mask = (np.arange(lengths[items].max()) < lengths[items, None]).astype(np.int64)
            ids = np.zeros_like(mask)
            ids[mask == 1] = np.concatenate([rows[item] for item in items])
            [states] = session.run(
                None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            )
            vectors[items] = (mask[:, None].astype(np.float32) @ states)[:, 0] / lengths[items, None]
        return vectors

    return encode


if __name__ == "__main__":
    given = task()
    encode = encoder(given["int8"])
    while True:
        end_turn()
        encode(given["shuffled"])
