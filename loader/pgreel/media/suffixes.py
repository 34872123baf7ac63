"""The file name endings that are picked up from folders."""

VIDEO_SUFFIXES = frozenset(
    ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .m1v .m2t .m2ts .m2v .m4v .mkv .mod .mov .mp4 "  # noqa: SIM905
    ".mpeg .mpg .mts .mxf .nut .ogg .ogm .ogv .qt .rm .rmvb .swf .tod .ts .vob .webm .wmv .wtv .y4m".split()
)
STILL_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
RAW_SUFFIXES = frozenset({".arw", ".dng", ".nef"})
"""Read only when named, since a folder usually has a JPEG of each too."""
