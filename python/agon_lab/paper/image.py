# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's input: the PWVD of I and of Q, in patches."""

import numpy as np
from numpy.typing import NDArray

from agon_dsp import _native
from agon_lab.simulation.waveforms import Samples


def pwvd_tokens(snapshot: Samples) -> NDArray[np.float32]:
    """16,384 samples to [64, 512], as the `pwvd` and `patcher` blocks give them."""
    tokens: NDArray[np.float32] = _native.make_patches(_native.pwvd(snapshot, form="iq"))
    return tokens
