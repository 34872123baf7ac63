"""Long and short videos made from real ones without encoding."""

import itertools

import av


def repeated(source, target, length_s):
    """The source's picture over and over, for about so long."""
    with av.open(source) as original, av.open(target, "w") as copy:
        video = original.streams.video[0]
        stream = copy.add_stream_from_template(video)
        packets = [(bytes(packet), packet.pts, packet.dts, packet.is_keyframe) for packet in _packets(original)]
        for turn in range(max(1, round(length_s / (video.duration * video.time_base)))):
            for data, pts, dts, is_keyframe in packets:
                packet = av.Packet(data)
                packet.pts, packet.dts = pts + turn * video.duration, dts + turn * video.duration
                packet.stream, packet.time_base, packet.is_keyframe = stream, video.time_base, is_keyframe
                copy.mux(packet)
    return target


def clips(source, folder, count, least_s):
    """Pieces of the source's picture from key frame to key frame, each a different file."""
    folder.mkdir()
    numbers = iter(range(count))
    while True:
        with av.open(source) as original:
            for piece in _pieces(_packets(original), least_s):
                if (number := next(numbers, None)) is None:
                    return folder
                with av.open(folder / f"{number:03}.mp4", "w") as copy:
                    copy.metadata["title"] = str(number)
                    stream, start = copy.add_stream_from_template(original.streams.video[0]), piece[0].pts
                    for packet in piece:
                        packet.stream, packet.pts, packet.dts = stream, packet.pts - start, packet.dts - start
                        copy.mux(packet)


def _packets(container):
    return itertools.takewhile(lambda packet: packet.size, container.demux(video=0))


def _pieces(packets, least_s):
    piece = []
    for packet in packets:
        if piece and packet.is_keyframe and (packet.pts - piece[0].pts) * packet.time_base >= least_s:
            yield piece
            piece = []
        piece.append(packet)
    yield piece
