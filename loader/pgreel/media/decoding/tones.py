"""High dynamic range and wide gamuts, brought down to sRGB."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Picture

_WHITE_NITS = 203  # Diffuse white, by ITU-R BT.2408.
_KNEE = 0.5
_STEPS = 4096
_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_P3 = np.array([[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]])
_TO_SRGB: dict[int, NDArray[np.float64]] = {
    ColorPrimaries.BT2020: _BT2020,
    ColorPrimaries.SMPTE431: _P3,
    ColorPrimaries.SMPTE432: _P3,
}
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def is_hdr(transfer: int) -> bool:
    return transfer in _HDR


def needs_mapping(transfer: int, primaries: int) -> bool:
    return transfer in _HDR or primaries in _TO_SRGB


def to_srgb(signal: NDArray[np.uint16], transfer: int, primaries: int) -> Picture:
    """Map 12-bit RGB. Light up to half of diffuse white is kept, and the rest is rolled off with its hue intact."""
    light: NDArray[Any] = _light_table(transfer).take(signal, mode="clip")
    if transfer == ColorTrc.ARIB_STD_B67:  # Scene light to that of a 1,000-nit display.
        light *= (cv2.transform(light, np.array([[0.2627, 0.678, 0.0593]])) ** 0.2 * (1000 / _WHITE_NITS))[..., None]
    if primaries == ColorPrimaries.UNSPECIFIED:
        primaries = ColorPrimaries.BT2020
    if primaries in _TO_SRGB:
        light = cv2.transform(light, _TO_SRGB[primaries])
    if transfer in _HDR:
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        light *= ((1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak)[..., None]
    return _srgb_table().take((light * (_STEPS - 1) + 0.5).astype(np.int32), mode="clip")


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    signal = np.linspace(0, 1, _STEPS)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        light = nits / _WHITE_NITS
    elif transfer == ColorTrc.ARIB_STD_B67:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _srgb_table() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, _STEPS)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * signal).astype(np.uint8)
