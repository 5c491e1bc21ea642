#!/usr/bin/env python3
"""Writes library/math/coefficients.cl: the math library's constants and polynomials.

Each polynomial is the one of lowest degree whose weighted error, found by Remez exchange, meets
its tolerance. Needs mpmath.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Any

import mpmath as mp

mp.mp.dps = 70

Real = Any
Function = Callable[[Real], Real]
SAMPLES = 600


@dataclass(frozen=True)
class Format:
    name: str
    prefix: str
    precision: int
    exponent_bits: int
    suffix: str

    def round(self, value: Real, spare_bits: int = 0) -> Real:
        with mp.workprec(self.precision - spare_bits):
            return +value

    def literal(self, value: Real) -> str:
        digits, exponent = float(self.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", "FLT", 24, 8, "f")
DOUBLE = Format("double", "DBL", 53, 11, "")


@dataclass(frozen=True)
class Fit:
    """A polynomial for `target`, whose error times `weight` is the caller's relative error."""

    name: str
    meaning: str
    low: float
    high: float
    target: Function
    weight: Function
    tolerance: float  # In units of the format's rounding error.


def odd_fit(name: str, function: Function, limit: float, tolerance: float) -> Fit:
    """For an odd function whose slope at zero is one."""
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        0,
        limit**2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        tolerance,
    )


def fits(form: Format) -> Iterator[Fit]:
    single = form is FLOAT
    yield odd_fit("sin", mp.sin, 0.8, 0.3)
    yield odd_fit("tan", mp.tan, 0.8, 0.5)
    yield odd_fit("asin", mp.asin, 0.5625, 0.5)
    yield odd_fit("atan", mp.atan, 1, 0.8)
    yield odd_fit("sinh", mp.sinh, 1, 0.6)
    yield odd_fit("tanh", mp.tanh, 0.625, 0.8)
    yield Fit(
        "cos",
        "cos(x) = 1 + x^2 P(x^2)",
        0,
        0.64,
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        0.9,
    )

    def exp_tail(x: Real) -> Real:
        return (mp.expm1(x) - x) / x**2

    meaning = "exp(x) = 1 + x + x^2 P(x)"
    yield Fit("exp", meaning, -0.35, 0.35, exp_tail, lambda x: x**2 / mp.exp(x), 0.3)
    yield Fit("expm1", meaning, -0.41, 0.41, exp_tail, lambda x: x**2 / mp.expm1(x), 0.4)

    def atanh_tail(z: Real) -> Real:
        return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z

    if single:
        yield Fit(
            "log",
            "log(1 + x) = x + x^2 P(x)",
            -0.2929,
            0.4143,
            lambda x: (mp.log1p(x) - x) / x**2,
            lambda x: x**2 / mp.log1p(x),
            0.3,
        )
    else:
        meaning = "2 atanh(x) = 2 x + x^3 P(x^2)"
        yield Fit("log", meaning, 0, 0.0295, atanh_tail, lambda z: z / 2, 0.1)
    yield Fit(
        "extended_log",
        "2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)",
        0,
        0.0295,
        lambda z: (atanh_tail(z) - mp.mpf(2) / 3) / z,
        lambda z: z**2 / 2,
        0.03 if single else 0.003,
    )
    yield Fit(
        "erf",
        "erf(x) = x P(x^2)",
        0,
        1,
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z),
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        4,
    )
    yield Fit(
        "log_erfc",
        "erfc(1 + x) = exp(P(x))",
        0,
        2.875 if single else 4.875,
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x),
        4,
    )

    def scaled_erfc(q: Real) -> Real:
        x = 3 * (1 + q) / (1 - q)
        return (x + 3) * mp.erfc(x) * mp.exp(x**2)

    yield Fit(
        "erfc",
        "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3)",
        -1,
        0.55 if single else 0.81,
        scaled_erfc,
        lambda q: 1 / scaled_erfc(q),
        3,
    )
    yield Fit(
        "gamma",
        "1 / gamma(1 + x) = 1 + x P(x)",
        -0.5,
        0.5,
        lambda x: (mp.rgamma(1 + x) - 1) / x,
        lambda x: 2,
        2,
    )

    def stirling_rest(x: Real) -> Real:
        return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2

    yield Fit(
        "stirling",
        "log gamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
        0,
        0.16,
        lambda z: stirling_rest(1 / mp.sqrt(z)) / mp.sqrt(z),
        mp.sqrt,
        0.5,
    )


def remez(samples: list[tuple[Real, Real, Real]], terms: int) -> tuple[list[Real], Real]:
    """The best coefficients, highest first, for (x, target, weight) samples, and their error."""
    nodes = [(2 * index + 1) * len(samples) // (2 * terms + 2) for index in range(terms + 1)]
    best: tuple[list[Real], Real] = ([], mp.inf)
    for _ in range(12):
        chosen = [samples[node] for node in nodes]
        rows = [
            [x**power for power in reversed(range(terms))] + [(-1) ** index / weight]
            for index, (x, _, weight) in enumerate(chosen)
        ]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), [target for _, target, _ in chosen])
        errors = [(mp.polyval(coefficients, x) - target) * weight for x, target, weight in samples]
        worst = max(map(abs, errors))
        best = min(best, (coefficients, worst), key=lambda fit: fit[1])

        runs = groupby(range(len(errors)), key=[error > 0 for error in errors].__getitem__)
        nodes = [max(run, key=list(map(abs, errors)).__getitem__) for _, run in runs]
        while len(nodes) > terms + 1:
            nodes.pop(0 if abs(errors[nodes[0]]) < abs(errors[nodes[-1]]) else -1)
        if len(nodes) <= terms or worst < 1.02 * abs(level):
            break
    return best


def rows(literals: list[str], indent: int) -> list[str]:
    return [" " * indent + ", ".join(literals[at : at + 3]) for at in range(0, len(literals), 3)]


def polynomial(form: Format, fit: Fit) -> Iterator[str]:
    middle, radius = (mp.mpf(fit.high) + fit.low) / 2, (mp.mpf(fit.high) - fit.low) / 2
    points = [middle - radius * mp.cospi((index + 0.5) / SAMPLES) for index in range(SAMPLES)]
    samples = [(x, fit.target(x), abs(fit.weight(x))) for x in points]
    for terms in count(2):
        coefficients, error = remez(samples, terms)
        error *= 2**form.precision
        if error <= fit.tolerance:
            break

    yield ""
    yield f"// {fit.meaning}"
    yield f"// P is within {float(error):.3f} roundings on [{fit.low:g}, {fit.high:g}]."
    yield f"#define __{form.prefix}_{fit.name.upper()}_TERMS \\"
    yield ", \\\n".join(rows([form.literal(coefficient) for coefficient in coefficients], 4))


def constants(form: Format) -> Iterator[str]:
    """Each constant with the parts that continue it. A `HEAD` times any exponent is exact."""
    values = [
        (mp.pi, ["PI", "PI_LOW", "PI_LOWER"]),
        (1 / mp.pi, ["1_PI"]),
        (mp.pi / 180, ["RADIANS"]),
        (180 / mp.pi, ["DEGREES"]),
        (mp.sqrt(2 * mp.pi), ["SQRT_2PI"]),
        (mp.log(2 * mp.pi) / 2, ["LOG_SQRT_2PI"]),
        (mp.sqrt(0.5), ["SQRT1_2"]),
        (mp.mpf(2) / 3, ["TWO_THIRDS", "TWO_THIRDS_LOW"]),
        (mp.ln2, ["LN2"]),
        (mp.ln2, ["LN2_HEAD", "LN2_TAIL"]),
        (mp.ln10, ["LN10"]),
        (1 / mp.ln2, ["LOG2E", "LOG2E_LOW"]),
        (1 / mp.ln10, ["LOG10E", "LOG10E_LOW"]),
        (mp.ln10 / mp.ln2, ["LOG2_10", "LOG2_10_LOW"]),
        (mp.log10(2), ["LOG10_2_HEAD", "LOG10_2_TAIL"]),
    ]
    yield ""
    for rest, names in values:
        for name in names:
            part = form.round(rest, form.exponent_bits if name.endswith("HEAD") else 0)
            rest = rest - part
            yield f"#define __{form.prefix}_{name} ({form.literal(part)})"


def two_over_pi(form: Format) -> Iterator[str]:
    bits = form.precision + form.exponent_bits
    kind, words = ("uint", 8) if form is FLOAT else ("ulong", 20)
    with mp.workprec(bits * (words + 1)):
        digits = f"{int(mp.ldexp(2 / mp.pi, bits * (words - 1))):0{bits * words // 4}x}"
    literals = [
        f"0x{digits[start : start + bits // 4]}" for start in range(0, len(digits), bits // 4)
    ]
    yield ""
    yield "// The bits of 2 / pi, starting with a word for the whole part."
    yield f"{kind} __two_over_pi_{form.name}(uint index)"
    yield "{"
    yield f"    constant {kind} words[] = {{"
    yield ",\n".join(rows(literals, 8))
    yield "    };"
    yield "    return words[index];"
    yield "}"


def lines() -> Iterator[str]:
    yield "// Written by generate_coefficients.py. Change that script, not this file."
    yield "// The terms of a polynomial start with the highest power."
    for form in (FLOAT, DOUBLE):
        yield from constants(form)
        yield from two_over_pi(form)
        for fit in fits(form):
            yield from polynomial(form, fit)


if __name__ == "__main__":
    output = Path(__file__).parent / "library/math/coefficients.cl"
    output.write_text("".join(f"{line}\n" for line in lines()))
