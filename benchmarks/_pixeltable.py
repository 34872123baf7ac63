"""A default load's work in Pixeltable: shots, frames, and an index for each of the two networks under PyTorch.

It runs in Pixeltable's own environment (see _peers.py), and so imports nothing of pgreel's.
"""

from functools import cache

import PIL.Image
import pixeltable as pxt
import torch
from pixeltable.func import Batch
from pixeltable.functions.video import frame_iterator
from transformers import BitImageProcessorPil, Dinov2Model, SiglipImageProcessorPil, SiglipVisionModel

DINOV2 = "facebook/dinov2-small", Dinov2Model, BitImageProcessorPil
SIGLIP = "google/siglip-base-patch16-224", SiglipVisionModel, SiglipImageProcessorPil


@cache
def _network(name, model, processor):
    return model.from_pretrained(name), processor.from_pretrained(name)


def _embed(network, images):
    model, processor = _network(*network)
    with torch.inference_mode():
        return list(model(**processor(images, return_tensors="pt")).pooler_output.numpy())


@pxt.udf(batch_size=16)
def dinov2(images: Batch[PIL.Image.Image]) -> Batch[pxt.Array[(384,), pxt.Float]]:
    return _embed(DINOV2, images)


@pxt.udf(batch_size=16)
def siglip(images: Batch[PIL.Image.Image]) -> Batch[pxt.Array[(768,), pxt.Float]]:
    return _embed(SIGLIP, images)


def prepare():
    """What is done once: the downloads, and Pixeltable's own tables."""
    _network(*DINOV2), _network(*SIGLIP)
    pxt.init()


def load(video, count):
    videos = pxt.create_table("videos", {"video": pxt.Video})
    videos.add_computed_column(shots=videos.video.scene_detect_adaptive())
    frames = pxt.create_view("frames", videos, iterator=frame_iterator(videos.video, num_frames=count))
    for embedding in dinov2, siglip:
        frames.add_embedding_index("frame", image_embed=embedding)
    videos.insert(video=video)
    assert frames.count() == count
