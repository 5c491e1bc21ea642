# mypy: disable-error-code="import-not-found, import-untyped"
"""Runs a small job in one application on OpenCL, and compares it with the host's answer."""

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

RANDOM = np.random.default_rng(1)


def assert_close(device: Any, host: Any, tolerance: float) -> None:
    np.testing.assert_allclose(device, host, rtol=0, atol=tolerance * np.abs(host).max())


def openmm() -> None:
    """Molecular dynamics: forces with particle mesh Ewald, after some steps."""
    import openmm as mm

    system, force = mm.System(), mm.NonbondedForce()
    force.setNonbondedMethod(mm.NonbondedForce.PME)
    system.setDefaultPeriodicBoxVectors((3, 0, 0), (0, 3, 0), (0, 0, 3))
    for index in range(216):
        system.addParticle(20)
        force.addParticle(0.5 - index % 2, 0.3, 0.2)
    system.addForce(force)
    positions = np.indices((6, 6, 6)).reshape(3, -1).T * 0.5 + RANDOM.random((216, 3)) * 0.1

    def forces(platform: str) -> Any:
        integrator = mm.VerletIntegrator(0.001)
        context = mm.Context(system, integrator, mm.Platform.getPlatformByName(platform))
        context.setPositions(positions)
        integrator.step(10)
        return context.getState(getForces=True).getForces(asNumpy=True)._value

    assert_close(forces("OpenCL"), forces("Reference"), 2e-3)


def lightgbm() -> None:
    """Gradient boosting. It has no host fallback once the device type is `gpu`."""
    import lightgbm as lgb

    features = RANDOM.random((5000, 12))
    labels = np.sin(6 * features[:, 0]) + features[:, 1] * features[:, 2]

    def predictions(device: str) -> Any:
        settings = {"device_type": device, "max_bin": 63, "verbose": -1}
        return lgb.train(settings, lgb.Dataset(features, labels), 5).predict(features)

    assert_close(predictions("gpu"), predictions("cpu"), 1e-3)


def tinygrad() -> None:
    """Neural networks: a layer's output and its gradient."""
    from tinygrad import Tensor

    inputs, weights = RANDOM.normal(size=(2, 64, 64)).astype(np.float32) / 4
    parameter = Tensor(weights, device="CL")
    output = (Tensor(inputs, device="CL") @ parameter).tanh()
    (gradient,) = output.sum().gradient(parameter)
    expected = np.tanh(inputs @ weights)
    assert_close(output.numpy(), expected, 1e-5)
    assert_close(gradient.numpy(), inputs.T @ (1 - expected**2), 1e-5)


def sasmodels() -> None:
    """Small-angle scattering: the curves of three shapes."""
    os.environ["SAS_OPENCL"] = "0:0"
    from sasmodels import core, direct_model

    for name in ("sphere", "cylinder", "core_shell_ellipsoid"):
        device = core.load_model(name, dtype="single", platform="ocl")
        assert type(device).__name__ == "GpuModel"
        host = core.load_model(name, dtype="double", platform="dll")
        vectors = [np.logspace(-3, -1, 200)]
        curves = [direct_model.call_kernel(m.make_kernel(vectors), {}) for m in (device, host)]
        assert_close(curves[0], curves[1], 1e-4)


def pyfai() -> None:
    """X-ray diffraction: azimuthal integration of a detector image."""
    import pyFAI

    integrator = pyFAI.load({"detector": "Pilatus100k", "dist": 0.1, "wavelength": 1e-10})
    image = RANDOM.poisson(100, integrator.detector.shape)
    for algorithm in ("csr", "histogram"):
        device, host = (
            integrator.integrate1d(image, 100, method=("no", algorithm, implementation))
            for implementation in ("opencl", "cython")
        )
        assert device.method.impl_lower == "opencl"
        assert_close(device.intensity, host.intensity, 1e-3)


APPLICATIONS: list[Callable[[], None]] = [openmm, lightgbm, tinygrad, sasmodels, pyfai]

if __name__ == "__main__":
    {application.__name__: application for application in APPLICATIONS}[sys.argv[1]]()
