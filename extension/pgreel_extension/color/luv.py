"""The reference software's Luv. Its constants are not those of sRGB, so no library's conversion matches."""

import numpy as np
from numpy.typing import NDArray

_LEVELS = np.arange(256.0)
_LINEAR = np.where(_LEVELS <= 20, 0.0008715 * _LEVELS, ((_LEVELS + 25.245) / 280.245) ** 2.22)
_TO_XYZ = ((0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227))
_FROM_XYZ = ((3.240479, -1.537150, -0.498536), (-0.969256, 1.875992, 0.041556), (0.055648, -0.204043, 1.057311))
_WHITE_U, _WHITE_V = 3.928 / 19.531, 9 / 19.531
_CHUNK = 8192


def to_luv(rgb: NDArray[np.integer], dtype: type = np.float32) -> NDArray[np.floating]:
    """Convert n × 3 RGB values to 3 × n Luv values, in chunks that stay in the CPU's cache."""
    luv: NDArray[np.floating] = np.empty((3, len(rgb)), dtype)
    for start in range(0, len(rgb), _CHUNK):
        red, green, blue = _LINEAR.take(rgb[start : start + _CHUNK].T)
        x, y, z = (a * red + b * green + c * blue for a, b, c in _TO_XYZ)
        light = np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y)
        total = np.maximum(x + 15 * y + 3 * z, 1e-30)
        luv[:, start : start + _CHUNK] = (
            light,
            13 * light * (4 * x / total - _WHITE_U),
            13 * light * (9 * y / total - _WHITE_V),
        )
    return luv


def to_rgb(luv: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Convert RGB to Luv. The input and the result have their three channels on the last axis."""
    light, u, v = np.moveaxis(luv.astype(np.float64), -1, 0)
    with np.errstate(all="ignore"):
        y = np.where(light < 8, light / 903.3, ((light + 16) / 116) ** 3)
        u, v = u / (13 * light) + _WHITE_U, v / (13 * light) + _WHITE_V
        x, z = 9 * u * y / (4 * v), (12 - 3 * u - 20 * v) * y / (4 * v)
        linear = np.stack([a * x + b * y + c * z for a, b, c in _FROM_XYZ], axis=-1)
        levels = 255 * np.where(linear <= 0.018, 4.5 * linear, 1.099 * linear**0.45 - 0.099)
    return np.where(light[..., None] > 0, levels.clip(0, 255) + 0.5, 0).astype(np.uint8)
