"""The compiled loop that sums a picture's pixels for the color layout."""

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.pictures import Picture
from pgreel_extension.runtime.compiled import entry


@entry
def add_blocks(picture: Picture, seen: NDArray[np.bool_], sums: NDArray[np.int64]) -> None:
    """For each of 8×8 blocks, add to `sums` the Y, Cb and Cr of the pixels inside the mask, and their number."""
    height, width = seen.shape
    for row in range(height):
        for block in range(8):
            y = cb = cr = count = 0
            for column in range((block * width + 7) // 8, (block * width + width + 7) // 8):
                if seen[row, column]:
                    red, green, blue = picture[row, column, 0], picture[row, column, 1], picture[row, column, 2]
                    # The order of these operations decides the rounding of some colors, mid gray among them.
                    luma = (0.299 * red + 0.587 * green + 0.114 * blue) / 256
                    y += int(219 * luma + 16.5)
                    cb += int(126.336 * (blue / 256 - luma) + 128.5)
                    cr += int(159.712 * (red / 256 - luma) + 128.5)
                    count += 1
            for channel, total in enumerate((y, cb, cr, count)):
                sums[channel, 8 * row // height, block] += total
