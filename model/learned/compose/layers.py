"""A checkpoint's layers in NumPy, under the names that torch gave them."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from model.learned.compose.checkpoint import Checkpoint


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def gelu(x: np.ndarray) -> np.ndarray:
    return x / 2 * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def sigmoid(x: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=-1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis=-1, keepdims=True)


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def run_maxima(cosines: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """[runs, columns]: the greatest of each run's rows, and at least 0. The row -1 is padding."""
    return np.vstack([cosines, np.zeros((1, cosines.shape[1]), cosines.dtype)])[runs].max(axis=1, initial=0)


class Layers:
    def __init__(self, checkpoint: Checkpoint) -> None:
        # Sums that are split over threads may differ in their last bit, and these are too small to gain from them.
        threadpool_limits(1, user_api="blas")
        self._checkpoint = checkpoint
        # Transposed, a linear layer is [inputs, outputs] and a convolution [taps, inputs, outputs].
        self._weights = {name: array.T.astype(np.float32, order="C") for name, array in checkpoint.weights().items()}

    def linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self._weight(name, x) + self._weights.get(f"{name}.bias", 0)

    def mlp(self, name: str, x: np.ndarray, activation: Callable[[np.ndarray], np.ndarray] = relu) -> np.ndarray:
        return self.linear(f"{name}.2", activation(self.linear(f"{name}.0", x)))

    def convolve(self, name: str, x: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Over the rows of `x`, each of which sees only rows of its own owner."""
        taps = self._weight(name, x)
        middle = len(taps) // 2
        total = x @ taps[middle] + self._weights[f"{name}.bias"]
        for step in range(1, middle + 1):
            together = (owners[step:] == owners[:-step])[:, None]
            total[step:] += x[:-step] @ taps[middle - step] * together
            total[:-step] += x[step:] @ taps[middle + step] * together
        return total

    def _weight(self, name: str, x: np.ndarray) -> np.ndarray:
        weight = self._weights.get(f"{name}.weight")
        if weight is None or weight.shape[-2] != x.shape[-1]:
            raise self._checkpoint.misfit()
        return weight
