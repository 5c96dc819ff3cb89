"""Fitting a network by gradient descent."""

from collections.abc import Callable

import numpy as np

from sixgun.analysis._network import Floats, Groups, Network, floats

HIDDEN = 128, 48


def new_network(example: Groups, outputs: int, rng: np.random.Generator) -> Network:
    shared, rows = example.shared.shape[1], example.rows.shape[1]
    first, second = HIDDEN

    def weights(inputs: int, size: int, spread: float) -> Floats:
        return floats(rng.normal(0, spread, (inputs, size)))

    return Network(
        shared=weights(shared, first, (shared + rows) ** -0.5),
        rows=weights(rows, first, (shared + rows) ** -0.5),
        first_bias=np.zeros(first, np.float32),
        second=weights(first, second, first**-0.5),
        second_bias=np.zeros(second, np.float32),
        last=weights(second, outputs, 0.02),
        direct=weights(rows, outputs, 0),
    )


def gradient(network: Network, groups: Groups, slope: Callable[[Floats], Floats]) -> Network:
    """The gradient of a mean loss. `slope` maps the outputs to the loss's derivative by them."""
    first, second, outputs = network.layers(groups)
    by_output = floats(slope(outputs) / len(groups.sizes))
    by_second = by_output @ network.last.T
    by_second *= second > 0
    by_first = by_second @ network.second.T
    by_first *= first > 0
    by_shared = groups.sum(by_first)
    return Network(
        shared=groups.shared.T @ by_shared,
        rows=groups.rows.T @ by_first,
        first_bias=by_shared.sum(axis=0),
        second=first.T @ by_second,
        second_bias=by_second.sum(axis=0),
        last=second.T @ by_output,
        direct=groups.rows.T @ by_output,
    )


class Learner:
    """AdamW, with a running mean of the weights, which is less noisy than the latest ones."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.mean = Network(*(weights.copy() for weights in network))
        self._slopes = [np.zeros_like(weights) for weights in network]
        self._squares = [np.zeros_like(weights) for weights in network]
        self._steps = 0

    def step(self, groups: Groups, slope: Callable[[Floats], Floats], rate: float) -> None:
        self._steps += 1
        size = rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        parts = self.network, gradient(self.network, groups, slope), self._slopes, self._squares
        for weights, latest, slopes, squares in zip(*parts, strict=True):
            # The small terms keep unused weights clear of subnormal numbers, which are slow.
            slopes += 0.1 * (latest - slopes) + 1e-20
            squares += 0.001 * (latest * latest - squares) + 1e-20
            weights -= size * slopes / (np.sqrt(squares) + 1e-6) + 0.02 * rate * weights

    def blend(self, share: float) -> None:
        for mean, weights in zip(self.mean, self.network, strict=True):
            mean += share * (weights - mean)
