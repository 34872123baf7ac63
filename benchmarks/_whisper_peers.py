"""whisper-base as its publisher runs it under PyTorch, and as faster-whisper runs it. Both use one thread.

They need `pip install torch transformers faster-whisper` in an environment of their own:
PGREEL_TORCH_PYTHON names that environment's interpreter.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

MODEL = "openai/whisper-base"


def ask_peer(peer, paths):
    """The text of each file and the CPU seconds that it took, from `publisher` or `faster-whisper`."""
    python = os.environ.get("PGREEL_TORCH_PYTHON", sys.executable)
    environment = os.environ | dict.fromkeys(
        ["HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "OMP_NUM_THREADS"], "1"
    )
    done = subprocess.run([python, "-P", __file__, peer, *paths], env=environment, capture_output=True, text=True)
    if done.returncode:
        print(f"{peer} was not run: {done.stderr.strip().splitlines()[-1:]}\n{__doc__}")
        return None
    return json.loads(done.stdout)


def _publisher():
    """Greedy decoding with language detection, and the publisher's sequential method beyond 30 s."""
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    torch.set_num_threads(1)
    model, processor = WhisperForConditionalGeneration.from_pretrained(MODEL), WhisperProcessor.from_pretrained(MODEL)

    def transcribe(sound):
        is_long = len(sound) > 30 * 16_000
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = processor(sound, sampling_rate=16_000, return_tensors="pt", return_attention_mask=True, **whole)
        with torch.inference_mode():
            tokens = model.generate(**inputs, task="transcribe", return_timestamps=is_long)
        return processor.batch_decode(tokens, skip_special_tokens=True)[0]

    return transcribe


def _faster_whisper():
    """Its quickest usual settings: 8-bit weights, greedy decoding in batches, voice detection. With word times."""
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    with tempfile.TemporaryDirectory() as folder:
        TransformersConverter(MODEL, copy_files=["tokenizer.json"]).convert(folder, quantization="int8", force=True)
        model = BatchedInferencePipeline(WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=1))
    return lambda sound: "".join(part.text for part in model.transcribe(sound, beam_size=1, word_timestamps=True)[0])


def sound_of(path):
    import av
    import numpy as np

    with av.open(path) as file:
        resampler = av.AudioResampler("flt", "mono", 16_000)
        return np.concatenate([part.to_ndarray()[0] for f in file.decode(audio=0) for part in resampler.resample(f)])


if __name__ == "__main__":
    transcribe, answers = {"publisher": _publisher, "faster-whisper": _faster_whisper}[sys.argv[1]](), []
    for path in sys.argv[2:]:
        start = time.process_time()
        answers.append((transcribe(sound_of(path)), time.process_time() - start))
    print(json.dumps(answers))
