"""Checks that an OpenCV operation gives the same on a UMat as on a Mat, or lists the operations.

OpenCV falls back to the host silently, so the operation must also leave a program binary in the
empty cache that OPENCV_OPENCL_CACHE_DIR names.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np  # type: ignore[import-not-found, unused-ignore]

NOISE = np.random.default_rng(1).integers(0, 256, (192, 256, 3), dtype=np.uint8)
COLOUR = cv2.GaussianBlur(NOISE, (5, 5), 0)
GREY = cv2.equalizeHist(COLOUR[..., 0].copy())
REAL = GREY.astype(np.float32) / 255
TURN = cv2.getRotationMatrix2D((128, 96), 10, 1)
TILT = np.array([[1, 0.1, 0], [0, 1, 5], [0, 0.001, 1]])
SQUARE = np.ones((5, 5), np.uint8)

# The input, the operation, and the largest mean absolute difference.
OPERATIONS: dict[str, tuple[Any, Callable[[Any], Any], float]] = {
    "addWeighted": (GREY, lambda m: cv2.addWeighted(m, 0.3, m, 0.4, 7), 0.2),
    "bilateralFilter": (GREY, lambda m: cv2.bilateralFilter(m, 5, 30, 3), 0.5),
    "blur": (GREY, lambda m: cv2.blur(m, (5, 5)), 0.1),
    "calcHist": (GREY, lambda m: cv2.calcHist([m], [0], None, [256], [0, 256]), 0),
    "Canny": (GREY, lambda m: cv2.Canny(m, 80, 200), 1),
    "CLAHE": (GREY, lambda m: cv2.createCLAHE().apply(m), 0.1),
    "copyMakeBorder": (COLOUR, lambda m: cv2.copyMakeBorder(m, 3, 4, 5, 6, cv2.BORDER_REFLECT), 0),
    "cornerHarris": (REAL, lambda m: cv2.cornerHarris(m, 3, 3, 0.04), 1e-6),
    "cvtColorHSV": (COLOUR, lambda m: cv2.cvtColor(m, cv2.COLOR_BGR2HSV), 0.1),
    "cvtColorLab": (COLOUR, lambda m: cv2.cvtColor(m, cv2.COLOR_BGR2Lab), 0.1),
    "dft": (REAL, lambda m: cv2.dft(m, flags=cv2.DFT_COMPLEX_OUTPUT), 1e-2),
    "equalizeHist": (COLOUR[..., 1].copy(), cv2.equalizeHist, 0.1),
    "erode": (GREY, lambda m: cv2.erode(m, SQUARE), 0),
    "exp": (REAL, cv2.exp, 1e-5),
    "fastNlMeansDenoising": (GREY, lambda m: cv2.fastNlMeansDenoising(m, None, 10, 3, 7), 0.5),
    "filter2D": (REAL, lambda m: cv2.filter2D(m, -1, SQUARE / 25), 1e-5),
    "flip": (COLOUR, lambda m: cv2.flip(m, -1), 0),
    "GaussianBlur": (REAL, lambda m: cv2.GaussianBlur(m, (7, 7), 1.5), 1e-5),
    "integral": (GREY, cv2.integral, 0),
    "Laplacian": (GREY, lambda m: cv2.Laplacian(m, cv2.CV_16S, ksize=5), 0),
    "medianBlur": (GREY, lambda m: cv2.medianBlur(m, 5), 0),
    "multiply": (GREY, lambda m: cv2.multiply(m, m, scale=0.005), 0.1),
    "normalize": (REAL, lambda m: cv2.normalize(m, m, 0, 9, cv2.NORM_MINMAX), 1e-5),
    "phase": (REAL, lambda m: cv2.phase(m, cv2.flip(m, 0)), 1e-3),
    "pyrDown": (COLOUR, cv2.pyrDown, 0.1),
    "pyrUp": (COLOUR, cv2.pyrUp, 0.1),
    "reduce": (REAL, lambda m: cv2.reduce(m, 1, cv2.REDUCE_SUM), 1e-3),
    "resize": (COLOUR, lambda m: cv2.resize(m, (171, 133)), 0.5),
    "Sobel": (GREY, lambda m: cv2.Sobel(m, cv2.CV_32F, 1, 0), 0),
    "threshold": (GREY, lambda m: cv2.threshold(m, 99, 255, cv2.THRESH_TRUNC)[1], 0),
    "transpose": (COLOUR, cv2.transpose, 0),
    "warpAffine": (REAL, lambda m: cv2.warpAffine(m, TURN, (256, 192)), 1e-2),
    "warpPerspective": (REAL, lambda m: cv2.warpPerspective(m, TILT, (256, 192)), 1e-2),
}


def check(name: str) -> None:
    if not (cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()):
        sys.exit("OpenCV found no OpenCL device")
    source, operation, tolerance = OPERATIONS[name]
    expected = operation(source.copy())
    actual = operation(cv2.UMat(source)).get()  # type: ignore[call-overload, unused-ignore]
    if not any(Path(os.environ["OPENCV_OPENCL_CACHE_DIR"]).rglob("*.bin")):
        sys.exit("it ran on the host")
    error = np.abs(actual.astype(float).ravel() - expected.ravel()).mean()
    if not error <= tolerance:
        sys.exit(f"the mean error is {error:.3g}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        check(sys.argv[1])
    else:
        print(*OPERATIONS)
