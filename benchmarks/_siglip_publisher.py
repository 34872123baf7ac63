"""SigLIP as its publisher runs it, in floats under PyTorch.

It needs `pip install torch transformers sentencepiece protobuf pillow`, best in an environment of its own:
PGREEL_TORCH_PYTHON names that environment's interpreter.
"""

import json
import os
import subprocess
import sys
import time

MODEL = "google/siglip-base-patch16-224"


def ask_publisher(pictures, phrases=(), threads=1):
    """The vectors of picture files and phrases, the phrases' tokens, and the seconds that each picture took."""
    python = os.environ.get("PGREEL_TORCH_PYTHON", sys.executable)
    request = json.dumps({"pictures": [*map(str, pictures)], "phrases": [*phrases], "threads": threads})
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([python, "-P", __file__], input=request, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(f"The publisher's model was not run: {done.stderr.splitlines()[-1]}\n{__doc__}")
        return None
    return json.loads(done.stdout)


def _answer(pictures, phrases, threads):
    import torch
    from PIL import Image, ImageOps
    from transformers import AutoTokenizer, SiglipImageProcessorPil, SiglipModel

    def unit(output):
        return torch.nn.functional.normalize(output.pooler_output)[0].tolist()

    torch.set_num_threads(threads)
    model = SiglipModel.from_pretrained(MODEL)
    tokenizer, processor = AutoTokenizer.from_pretrained(MODEL), SiglipImageProcessorPil.from_pretrained(MODEL)
    answer = {"pictures": [], "seconds": [], "tokens": [tokenizer(p, padding="max_length").input_ids for p in phrases]}
    with torch.inference_mode():
        answer["phrases"] = [unit(model.get_text_features(torch.tensor([tokens]))) for tokens in answer["tokens"]]
        for path in pictures:
            picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
            start = time.perf_counter()
            answer["pictures"].append(unit(model.get_image_features(**processor(picture, return_tensors="pt"))))
            answer["seconds"].append(time.perf_counter() - start)
    return answer


if __name__ == "__main__":
    print(json.dumps(_answer(**json.load(sys.stdin))))
