"""Giving freed memory back to the system. glibc would keep it for as long as the connection lasts."""

_is_asked = False


def release() -> None:
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def release_later() -> None:
    """Ask for a release when the SQL function returns, by which time its arrays are freed."""
    global _is_asked
    _is_asked = True


def release_if_asked() -> None:
    global _is_asked
    if _is_asked:
        _is_asked = False
        release()
