"""Times SmolVLM in Tutelage and in PyTorch, and prints the reference values that its test holds.

`benches/peers` installs PyTorch and runs this.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from binary import call
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "What colour is this?"
# Tutelage adds this itself.
REMINDER = "Look at the object in the image. "
REPEATS = 5

model = AutoModelForImageTextToText.from_pretrained(REPOSITORY, dtype=torch.float32)


def pattern(side: int, shift: int) -> Image.Image:
    """It has no plain background, so `chat` takes it whole."""
    y, x = np.mgrid[:side, :side]
    return Image.fromarray((np.stack([x + shift, 2 * y, x * y // 64], axis=2) % 256).astype(np.uint8))


def inputs_for(picture: Image.Image) -> dict[str, torch.Tensor]:
    side = picture.width
    processor = AutoProcessor.from_pretrained(REPOSITORY, image_seq_len=(side // 64) ** 2)
    content = [{"type": "image"}, {"type": "text", "text": REMINDER + QUESTION}]
    text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    size = {"longest_edge": side}
    return dict(
        processor(
            text=text,
            images=[picture],
            do_image_splitting=False,
            size=size,
            max_image_size=size,
            return_tensors="pt",
        )
    )


def own_answer(picture: Image.Image) -> tuple[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        picture.save(f"{folder}/picture.png")
        turn = call(f"chat --image picture.png '{QUESTION}'", Path(folder)).result["turns"][0]
    return turn["reply"]["text"].removeprefix("My guess: "), turn["seconds"]


tokeniser = AutoProcessor.from_pretrained(REPOSITORY).tokenizer
for side in (256, 512):
    with torch.inference_mode():
        logits = model(**inputs_for(pattern(side, 0))).logits[0, -1]
    print(f"{side} px, every 8,192nd logit:", [round(float(value), 4) for value in logits[::8192]])
    own_seconds, peer_seconds = [], []
    for shift in range(REPEATS):
        picture = pattern(side, 40 * shift)
        (own, seconds), inputs = own_answer(picture), inputs_for(picture)
        started = time.perf_counter()
        tokens = model.generate(
            **inputs, max_new_tokens=32, do_sample=False, stop_strings=".", tokenizer=tokeniser
        )
        peer_seconds.append(time.perf_counter() - started)
        own_seconds.append(seconds)
        peer = tokeniser.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()
        print(f"  Tutelage: {own!r}; PyTorch: {peer!r}")
    own_median, peer_median = statistics.median(own_seconds), statistics.median(peer_seconds)
    print(f"  Median: Tutelage {own_median:.2f} s, PyTorch {peer_median:.2f} s")
