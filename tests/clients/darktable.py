"""Exports a generated raw picture with one edit, on the device and on the host, or lists the edits.

darktable falls back to the host silently, so its log must show the edit's module on the device.
"""

import math
import re
import struct
import subprocess
import sys
from array import array
from dataclasses import dataclass
from pathlib import Path

WIDTH, HEIGHT = 192, 144
# darktable's host code and its kernels treat a picture's edges differently.
MARGIN = 20
BAYER = ["RG", "GB"]
X_TRANS = ["GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG"]
PPG, VNG, RCD, VNG_X_TRANS, MARKESTEIJN, RCD_AND_VNG = 0, 2, 5, 1024, 1026, 2053


@dataclass
class Edit:
    module: str
    version: int
    # What the log calls the module.
    title: str
    # The fields of the module's parameters, each an `int` or a `float` of C.
    parameters: list[int | float]
    x_trans: bool = False


def curves(count: int, bands: int, level: float) -> list[float]:
    """Flat curves: the abscissae of them all, and then the ordinates."""
    return [band / (bands - 1) for band in range(bands)] * count + [level] * (count * bands)


def demosaic(method: int, x_trans: bool = False) -> Edit:
    return Edit("demosaic", 4, "demosaic", [0, 0.0, 0, method, 1, 0.2], x_trans)


def denoise(mode: int) -> Edit:
    strengths, noise = [1.0, 4.0, 1.0, 1.0, 0.0, 0.0, 0.1, 1.0], [1e-3] * 3 + [1e-5] * 3
    return Edit(
        "denoiseprofile",
        11,
        "denoise (profiled)",
        [*strengths, *noise, mode, *curves(6, 7, 0.5), 1, 1, 1, 1],
    )


EDITS = {
    "demosaic-ppg": demosaic(PPG),
    "demosaic-vng": demosaic(VNG),
    "demosaic-rcd-and-vng": demosaic(RCD_AND_VNG),
    "demosaic-markesteijn": demosaic(MARKESTEIJN, x_trans=True),
    "highlights-laplacian": Edit(
        "highlights",
        4,
        "highlight reconstruction",
        [3, 1.0, 0.0, 0.0, 0.5, 0.0, 1, 3, 0.4, 2.0, 0, 0.0],
    ),
    "denoise-means": denoise(0),
    "denoise-wavelets": denoise(1),
    "non-local-means": Edit("nlmeans", 2, "astrophoto denoise", [2.0, 500.0, 1.0, 1.0]),
    "diffuse": Edit(
        "diffuse", 2, "diffuse or sharpen", [2, 0.0, 8, 1.0, 0.0, *[2.0] * 4, 0.0, *[0.5] * 4, 0]
    ),
    "contrast-equalizer": Edit("atrous", 2, "contrast equalizer", [3, *curves(5, 6, 0.7), 1.0]),
    "local-laplacian": Edit("bilat", 3, "local contrast", [1, 0.5, 0.5, 1.0, 0.5]),
    "bilateral-grid": Edit("bilat", 3, "local contrast", [0, 20.0, 8.0, 1.0, 0.5]),
    "haze-removal": Edit("hazeremoval", 1, "haze removal", [0.6, 0.5]),
    "lens-blur": Edit("blurs", 1, "blurs", [0, 5, 5, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
    "low-pass": Edit("lowpass", 4, "lowpass", [0, 4.0, 1.0, 0.0, 1.0, 0, 1]),
    "sharpen": Edit("sharpen", 1, "sharpen", [3.0, 2.0, 0.0]),
}


def brightness(x: int, y: int, colour: str) -> float:
    """Ramps of colour, with rings, edges and noise."""
    ramp = {"R": x / WIDTH, "G": 0.5, "B": y / HEIGHT}[colour]
    rings = math.sin(math.hypot(x - 70, y - 60) ** 2 / 150)
    tile, noise = (x // 24 + y // 24) % 2, hash((x, y)) % 101 / 100
    return 0.05 + 0.3 * ramp + 0.04 * rings + 0.25 * tile * ramp + 0.03 * noise


def write_raw(path: Path, pattern: list[str]) -> None:
    """A DNG file: a TIFF header, the pixels, one directory, and the values that it points to."""
    side = len(pattern)
    places = [(x, y) for y in range(HEIGHT) for x in range(WIDTH)]
    pixels = array(
        "H", (int(65535 * brightness(x, y, pattern[y % side][x % side])) for x, y in places)
    )
    byte, text, short, long, ratio = (
        (1, "B", 1),
        (2, "B", 1),
        (3, "H", 1),
        (4, "I", 1),
        (10, "i", 2),
    )
    identity = [number for index in range(9) for number in (int(index % 4 == 0), 1)]
    tags = {
        254: (long, [0]),  # NewSubfileType
        256: (long, [WIDTH]),
        257: (long, [HEIGHT]),
        258: (short, [16]),  # BitsPerSample
        259: (short, [1]),  # Compression: none
        262: (short, [32803]),  # PhotometricInterpretation: colour filter array
        271: (text, list(b"Test\0")),  # Make
        272: (text, list(b"Pattern\0")),  # Model
        273: (long, [8]),  # StripOffsets
        277: (short, [1]),  # SamplesPerPixel
        278: (long, [HEIGHT]),  # RowsPerStrip
        279: (long, [2 * len(pixels)]),  # StripByteCounts
        33421: (short, [side, side]),  # CFARepeatPatternDim
        33422: (byte, ["RGB".index(colour) for colour in "".join(pattern)]),  # CFAPattern
        50706: (byte, [1, 4, 0, 0]),  # DNGVersion
        50721: (ratio, identity),  # ColorMatrix1
        50728: (ratio, [1] * 6),  # AsShotNeutral
        50778: (short, [21]),  # CalibrationIlluminant1: D65
    }
    start = 8 + 2 * len(pixels)
    directory, values = struct.pack("<H", len(tags)), b""
    for tag, ((kind, letter, parts), numbers) in tags.items():
        value = struct.pack(f"<{len(numbers)}{letter}", *numbers)
        if len(value) > 4:
            offset = start + 6 + 12 * len(tags) + len(values)
            value, values = struct.pack("<I", offset), values + value
        directory += struct.pack("<HHI4s", tag, kind, len(numbers) // parts, value)
    path.write_bytes(
        struct.pack("<2sHI", b"II", 42, start) + pixels.tobytes() + directory + bytes(4) + values
    )


def write_history(path: Path, edits: list[Edit]) -> None:
    def entry(edit: Edit) -> str:
        letters = "".join("i" if isinstance(field, int) else "f" for field in edit.parameters)
        return f"""<rdf:li darktable:num="0" darktable:operation="{edit.module}" darktable:enabled="1"
            darktable:modversion="{edit.version}" darktable:params="{struct.pack(letters, *edit.parameters).hex()}"
            darktable:multi_name="" darktable:multi_priority="0"/>"""

    path.write_text(f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5"
            darktable:iop_order_version="2" darktable:auto_presets_applied="1" darktable:history_end="{len(edits)}">
        <darktable:history><rdf:Seq>{"".join(map(entry, edits))}</rdf:Seq></darktable:history>
        </rdf:Description></rdf:RDF></x:xmpmeta>""")


def export(raw: Path, edits: list[Edit], *options: str) -> tuple["array[float]", str]:
    """The exported pixels, and darktable's log."""
    history, picture = Path("history.xmp"), Path("exported.pfm")
    write_history(history, edits)
    picture.unlink(missing_ok=True)
    command = ["darktable-cli", str(raw), str(history), str(picture), "--core", *options]
    log = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    print(log)
    return array("f", picture.read_bytes().split(b"\n", 3)[3]), log


def distance(first: "array[float]", second: "array[float]") -> float:
    """The mean difference inside the margin."""
    rows, columns = range(MARGIN, HEIGHT - MARGIN), range(3 * MARGIN, 3 * (WIDTH - MARGIN))
    places = [3 * WIDTH * row + column for row in rows for column in columns]
    return sum(abs(first[place] - second[place]) for place in places) / len(places)


def check(edit: Edit) -> None:
    raw = Path("x-trans.dng" if edit.x_trans else "bayer.dng")
    unedited = raw.with_suffix(".floats")
    if not unedited.exists():
        write_raw(raw, X_TRANS if edit.x_trans else BAYER)
        usual = demosaic(VNG_X_TRANS if edit.x_trans else RCD)
        unedited.write_bytes(export(raw, [usual], "--disable-opencl")[0].tobytes())
    device, log = export(raw, [edit], "-d", "opencl", "-d", "perf")
    if f"processed `{edit.title}' on GPU" not in log:
        sys.exit("the module did not run on the device")
    if re.search("fall(ing)? back|couldn.t enqueue", log, re.IGNORECASE):
        sys.exit("darktable fell back to the host")
    host, _ = export(raw, [edit], "--disable-opencl")
    error, effect = distance(device, host), distance(host, array("f", unedited.read_bytes()))
    print(f"the mean error is {error:.3g}, and the edit's effect {effect:.3g}")
    sys.exit(not error < effect / 10)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        check(EDITS[sys.argv[1]])
    else:
        print(*EDITS)
