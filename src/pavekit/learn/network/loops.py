"""The compiled arithmetic of training, in single precision.

`signal` has a row per unit and a column per table row, with the n training rows first. Each layer's units are
followed by a row of ones, which carries the next layer's biases. `delta` has the same rows, and is 0 past column n.
`plan` has a row per layer, the inputs included: its width, its first row in `signal`, and its first weight.
Indices are unsigned where it matters, as numba tests signed ones for counting from the end.
"""

from typing import cast

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from pavekit.arrays import Singles
from pavekit.compiled import compiled
from pavekit.learn.network.lapack import Call, gram, solve

Plan = NDArray[np.int64]
Marquardt = tuple[Call, Singles, Singles, Singles, Singles, Singles, Singles]
real = np.float32  # a bare constant would promote single precision to double
WIDTH, UNIT, WEIGHT = range(3)
# Typed, since numba compiles a function anew for each plain literal that it is called with.
_FORWARDS, _BACKWARDS, _FIRST = cast(list[int], list(np.array([0, 1, 0], np.int64)))
# For steps with one caller: numba would otherwise optimise all that they call once more.
_inlined = njit(inline="always")
# MATLAB's defaults for trainlm.
MU, MU_DECREASE, MU_INCREASE, MU_MAX, MIN_GRADIENT = 1e-3, 0.1, 10.0, 1e10, 1e-7
_MU_MIN = 1e-20  # a damping that had underflowed to 0 could never rise again


@compiled
def _spread(plan: Plan, layer: int, weights: Singles, rows: Singles, backwards: int) -> None:
    """Multiply one layer's rows by the weights into `layer`: from the layer below or, backwards, to it.

    Four rows at a time, which is two to five times as fast as BLAS on matrices this thin.
    """
    source, target, fan_in = layer - 1 + backwards, layer - backwards, plan[layer - 1, WIDTH] + 1
    n_sources, first_source, first_target = plan[source, WIDTH], plan[source, UNIT], plan[target, UNIT]
    down, across, zero = 1 if backwards else fan_in, fan_in if backwards else 1, real(0)
    for unit in range(plan[target, WIDTH]):
        bias = zero if backwards else weights[plan[layer, WEIGHT] + unit * fan_in + fan_in - 1]
        for i in range(rows.shape[1]):
            rows[uint64(first_target + unit), i] = bias
    for k in range(0, n_sources, 4):
        has_b, has_c, has_d, a = k + 1 < n_sources, k + 2 < n_sources, k + 3 < n_sources, first_source + k
        b, c, d = uint64(a + has_b), uint64(a + 2 * has_c), uint64(a + 3 * has_d)
        for unit in range(plan[target, WIDTH]):
            at, row = plan[layer, WEIGHT] + unit * down + k * across, uint64(first_target + unit)
            wa, wb = weights[at], weights[at + across] if has_b else zero
            wc, wd = weights[at + 2 * across] if has_c else zero, weights[at + 3 * across] if has_d else zero
            for i in range(rows.shape[1]):
                rows[row, i] += wa * rows[uint64(a), i] + wb * rows[b, i] + wc * rows[c, i] + wd * rows[d, i]


@compiled
def forward(plan: Plan, curve: Singles, weights: Singles, signal: Singles) -> None:
    offset, gain, eighth, limit = curve[0], curve[1], curve[2] / real(8), real(2.5)
    for layer in range(1, len(plan)):
        _spread(plan, layer, weights, signal, _FORWARDS)
        for unit in range(plan[layer, WIDTH] if layer < len(plan) - 1 else 0):
            row = uint64(plan[layer, UNIT] + unit)
            if gain == 0:
                for i in range(signal.shape[1]):
                    signal[row, i] = signal[row, i] if signal[row, i] > real(0) else real(0)
                continue
            for i in range(signal.shape[1]):
                # tanh, in a form that vectorises: a Padé approximant of exp(z / 4), squared three times.
                u = signal[row, i] * eighth
                u = limit if u > limit else -limit if u < -limit else u
                square = u * u
                odd = u + u * square * (real(1 / 9) + square * real(1 / 945))
                even = real(1) + square * (real(4 / 9) + square * real(1 / 63))
                up, down = even + odd, even - odd
                for _ in range(3):
                    up, down = up * up, down * down
                signal[row, i] = offset + gain * (up - down) / (up + down)


@compiled
def _backward(plan: Plan, curve: Singles, weights: Singles, signal: Singles, delta: Singles) -> None:
    """Carry the output layer's rows of `delta` back to every hidden neuron's sum."""
    offset, gain, slope = curve[0], curve[1], curve[2]
    peak, bend = gain * slope, slope / gain
    for layer in range(len(plan) - 2, 0, -1):
        _spread(plan, layer + 1, weights, delta, _BACKWARDS)
        for unit in range(plan[layer, WIDTH]):
            row = uint64(plan[layer, UNIT] + unit)
            for i in range(delta.shape[1]):
                centred = signal[row, i] - offset
                delta[row, i] *= real(centred > real(0)) if gain == 0 else peak - bend * centred * centred


@compiled
def _squared_error(plan: Plan, signal: Singles, Y: Singles, start: int, end: int) -> float:
    total = 0.0
    for output in range(len(Y)):
        row = uint64(plan[-1, UNIT] + output)
        for i in range(uint64(start), uint64(end)):
            error = signal[row, i] - Y[output, i]
            total += error * error
    return total


@_inlined
def gradient(
    plan: Plan, curve: Singles, weights: Singles, signal: Singles, Y: Singles, n: int, delta: Singles, out: Singles
) -> None:
    """Of half the mean squared error on the training rows, after `forward`."""
    share = real(1 / (n * len(Y)))
    for output in range(len(Y)):
        row = uint64(plan[-1, UNIT] + output)
        for i in range(n):
            delta[row, i] = (signal[row, i] - Y[output, i]) * share
    _backward(plan, curve, weights, signal, delta)
    for layer in range(1, len(plan)):
        fan_in, first = plan[layer - 1, WIDTH] + 1, plan[layer - 1, UNIT]
        for ka in range(0, fan_in, 4):
            kb, kc, kd = ka + (ka + 1 < fan_in), ka + 2 * (ka + 2 < fan_in), ka + 3 * (ka + 3 < fan_in)
            a, b, c, d = uint64(first + ka), uint64(first + kb), uint64(first + kc), uint64(first + kd)
            for unit in range(plan[layer, WIDTH]):
                at, row = plan[layer, WEIGHT] + unit * fan_in, uint64(plan[layer, UNIT] + unit)
                sa = sb = sc = sd = real(0)
                for i in range(delta.shape[1]):
                    blame = delta[row, i]
                    sa, sb = sa + blame * signal[a, i], sb + blame * signal[b, i]
                    sc, sd = sc + blame * signal[c, i], sd + blame * signal[d, i]
                out[at + ka], out[at + kb], out[at + kc], out[at + kd] = sa, sb, sc, sd


@_inlined
def jacobian(
    plan: Plan, curve: Singles, weights: Singles, signal: Singles, n: int, delta: Singles, compact: bool, out: Singles
) -> None:
    """After `forward`: out[weight, output × n + training row] is the derivative of that output.

    `compact` keeps only the biases of the first layer. Its other weights' rows are those times an input.
    """
    for output in range(plan[-1, WIDTH]):
        for other in range(plan[-1, WIDTH]):
            for i in range(n):
                delta[plan[-1, UNIT] + other, i] = other == output
        _backward(plan, curve, weights, signal, delta)
        weight = uint64(0)
        for layer in range(1, len(plan)):
            first = plan[layer, UNIT]
            for unit in range(first, first + plan[layer, WIDTH]):
                for source in range(first - 1 if compact and layer == 1 else plan[layer - 1, UNIT], first):
                    for i in range(n):
                        out[weight, uint64(output * n + i)] = delta[uint64(unit), i] * signal[uint64(source), i]
                    weight += uint64(1)


@compiled
def _weigh_errors(plan: Plan, signal: Singles, n: int, J: Singles, errors: Singles, out: Singles) -> None:
    """The whole Jacobian times `errors`, from one that may be compact."""
    compact, weight = len(J) < len(out), 0
    for row in range(len(J)):
        first = plan[1, UNIT] - 1  # the inputs' row of ones
        for source in range(0 if compact and row < plan[1, WIDTH] else first, first + 1):
            total = real(0)
            for start in range(0, len(errors), n):
                for i in range(n):
                    total += J[row, uint64(start + i)] * errors[uint64(start + i)] * signal[uint64(source), i]
            out[weight] = total
            weight += 1


@_inlined
def _marquardt_step(
    plan: Plan,
    curve: Singles,
    state: Singles,
    signal: Singles,
    Y: Singles,
    n: int,
    delta: Singles,
    work: Marquardt,
    mu: float,
) -> float:
    """Raise the damping until a step lowers the error. Returns the next damping, or infinity when done.

    The step is (J Jᵀ + μI)⁻¹ J e. With more weights than errors, J (JᵀJ + μI)⁻¹ e is the same step from a smaller
    system, and the first layer's share of JᵀJ is that of its biases times `overlap`, the inputs' own products.
    """
    call, J, overlap, squares, damped, errors, solution = work
    weights, previous, downhill, step = state[0], state[2], state[3], state[4]
    error, steepness, dual = _squared_error(plan, signal, Y, _FIRST, n), 0.0, len(overlap) > 0
    for output in range(len(Y)):
        for i in range(n):
            errors[output * n + i] = Y[output, i] - signal[plan[-1, UNIT] + output, i]
    jacobian(plan, curve, weights, signal, n, delta, dual, J)
    _weigh_errors(plan, signal, n, J, errors, downhill)
    for k in range(len(weights)):
        previous[k] = weights[k]
        steepness += downhill[k] * downhill[k]
    if 2 / len(errors) * np.sqrt(steepness) < MIN_GRADIENT:
        return np.inf

    biases = plan[1, WIDTH] if dual else 0
    if dual:
        gram(call, J, _FIRST, biases, not dual, not dual, squares)
    for row in range(len(overlap)):
        for column in range(uint64(row), uint64(len(overlap))):
            squares[row, column] *= overlap[row, column]
    gram(call, J, biases, len(J), not dual, dual, squares)
    while mu <= MU_MAX:
        for row in range(len(squares)):
            for column in range(uint64(row), uint64(len(squares))):
                damped[row, column] = squares[row, column]
            damped[row, row] += mu * len(errors)  # the loss is a mean, so damping means the same for any table
            solution[row] = errors[row] if dual else downhill[row]
        if solve(call, damped, solution):
            if dual:
                _weigh_errors(plan, signal, n, J, solution, step)
            for k in range(len(weights)):
                weights[k] = previous[k] + (step[k] if dual else solution[k])
            forward(plan, curve, weights, signal)
            if _squared_error(plan, signal, Y, _FIRST, n) < error:
                return mu * MU_DECREASE if mu > _MU_MIN else mu
        mu *= MU_INCREASE
    return np.inf


@compiled
def train(
    plan: Plan,
    curve: Singles,
    state: Singles,
    signal: Singles,
    Y: Singles,
    n: int,
    delta: Singles,
    marquardt: Marquardt | None,
    descent: tuple[float, bool] | None,
    max_iter: int,
    patience: int,
    stop: NDArray[np.bool_],
) -> tuple[float, int]:
    """From the weights in state[0], leave the best in state[1]. Returns their squared error, and the iterations run.

    The best are those with the least error on the validation rows or, without any, on the training rows. Give either
    `marquardt`, its work arrays, or `descent`, the learning rate and whether to use Adam; numba compiles only that one.
    """
    weights, n_all = state[0], Y.shape[1]
    mu, least, failures, iteration, fade, square_fade = MU, np.inf, 0, 0, 1.0, 1.0
    while mu <= MU_MAX:
        if descent is not None or iteration == 0:
            forward(plan, curve, weights, signal)
        error = _squared_error(plan, signal, Y, n if n < n_all else 0, n_all)
        failures += 1
        if error < least:
            least, failures = error, 0
            for k in range(len(weights)):
                state[1, k] = weights[k]
        if failures >= patience or iteration >= max_iter or stop[0]:
            break
        iteration += 1
        if marquardt is not None:
            mu = _marquardt_step(plan, curve, state, signal, Y, n, delta, marquardt, mu)
        if descent is not None:
            rate, adam = descent
            gradient(plan, curve, weights, signal, Y, n, delta, state[2])
            fade, square_fade = 0.9 * fade, 0.999 * square_fade
            corrected = rate * np.sqrt(1 - square_fade) / (1 - fade)
            for k in range(len(weights)):
                slope = state[2, k] + 1e-15  # keeps a dead neuron's averages clear of slow subnormal numbers
                state[3, k] = mean = 0.9 * state[3, k] + 0.1 * slope
                state[4, k] = square = 0.999 * state[4, k] + 0.001 * slope * slope
                weights[k] -= corrected * mean / (np.sqrt(square) + 1e-8) if adam else rate * slope
    return least, iteration
