"""Runs ray_tracer.rs and writes the picture: python examples/render.py OUT.png [DEVICE]"""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np

import spirula

WIDTH, HEIGHT = 640, 480
# The centre, radius, colour and shine of each ball.
BALLS = [
    [-2.0, 1.0, 1.0, 1.0, 0.9, 0.2, 0.2, 0.3],
    [0.0, 1.3, 3.0, 1.3, 0.9, 0.9, 0.9, 0.8],
    [1.8, 0.8, 0.0, 0.8, 0.2, 0.4, 0.9, 0.3],
]


def png(pixels):
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 6, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    chunks = (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def main(output="balls.png", device="auto"):
    render = spirula.kernel(Path(__file__).with_name("ray_tracer.rs"))
    pixels = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    render(np.array(BALLS, np.float32), pixels, size=(WIDTH, HEIGHT), device=device)
    Path(output).write_bytes(png(pixels))


if __name__ == "__main__":
    main(*sys.argv[1:])
