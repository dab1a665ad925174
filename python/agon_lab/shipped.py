# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the models and scenarios that come with gr-agon are."""

from pathlib import Path


def shipped_folder(kind: str) -> Path:
    """The folder of "models" or "scenarios", in an installation, a build tree or a checkout."""
    for parent in Path(__file__).absolute().parents:
        for folder in (parent / "share/gr-agon" / kind, parent / "gr-agon" / kind):
            if folder.is_dir():
                return folder
    raise FileNotFoundError(f"share/gr-agon/{kind} is not in any folder above {__file__}")
