"""Prints the reference values that the text encoder's test holds.

pip install onnxruntime "tokenizers<0.23" numpy huggingface_hub
"""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TEXTS = [
    "Pour a little into the red bowl.",
    "Café?",
    "The quick brown fox jumps over the lazy dog, unhurriedly.",
]

tokeniser = Tokenizer.from_file(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json"))
tokeniser.no_padding()
model = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

for text in TEXTS:
    tokens = np.array([tokeniser.encode(text).ids])
    inputs = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    mean = model.run(None, inputs)[0][0].mean(axis=0)
    print(text, [round(float(value), 6) for value in mean[::64] / np.linalg.norm(mean)])
