# SPDX-License-Identifier: GPL-3.0-or-later
"""What the Agon paper (arXiv:2606.14147v1) reports. Of its plots, only what the text quotes."""

# Table III: accuracy, F1, AUC, true positive rate, false positive rate.
COMPARISON = {
    "orbit": {
        "Agon": (0.9027, 0.9055, 0.9085, 0.9122, 0.1304),
        "TrID": (0.7203, 0.7201, 0.7253, 0.7255, 0.2204),
        "VAE": (0.5673, 0.5655, 0.5693, 0.5705, 0.3255),
        "CNN-AE": (0.6903, 0.6955, 0.7003, 0.7055, 0.2403),
        "LSTM-AE": (0.5553, 0.5605, 0.5653, 0.5705, 0.3303),
    },
    "public": {
        "Agon": (0.9251, 0.8351, 0.9327, 0.9355, 0.0553),
        "TrID": (0.8318, 0.8321, 0.8318, 0.8399, 0.1763),
        "VAE": (0.5766, 0.5742, 0.5766, 0.5692, 0.3161),
        "CNN-AE": (0.8020, 0.8054, 0.8825, 0.7967, 0.1754),
        "LSTM-AE": (0.5764, 0.5744, 0.5764, 0.5715, 0.3187),
        "energy detector": (0.5610, 0.5320, 0.5710, 0.3950, 0.2640),
    },
}
# Table V: accuracy, F1, AUC.
ABLATIONS = {
    "orbit": {
        "Agon": (0.9027, 0.9055, 0.9085),
        "no pre-training": (0.8542, 0.8631, 0.8685),
        "no covariance term": (0.8325, 0.8552, 0.8614),
        "no wavelet loss": (0.8718, 0.8758, 0.8762),
    },
    "public": {"Agon": (0.9251, 0.8351, 0.9327)},
}
# Table IV, on a Jetson Orin Nano in float16: milliseconds and megabytes.
COST = {
    "Agon": (18.6, 845),
    "TrID": (48.2, 1420),
    "VAE": (54.3, 1250),
    "CNN-AE": (28.4, 950),
    "LSTM-AE": (112.4, 680),
}
PARAMETERS = {"Agon": "1.96M"}
AUC_BY_LABEL_SHARE: dict[str, dict[float, str]] = {
    "orbit": {0.1: "over 0.86", 0.2: "0.8850", 1: "0.9085"},
    "public": {1: "0.9327"},
}
BY_INR = {"Agon": "near 100% at +8 dB", "TrID": "near 100% at +15 dB"}
BY_ANGLE = {"Agon": "near 60% at 10°", "TrID": "about 40% at 10°"}
MODULATION = {"Agon": "over 90% for nearly all"}
BANDS = {"Agon": "0.9085 in Ku; the others are only plotted"}
SHIFTS = {"Agon": "over 0.85 in each"}
