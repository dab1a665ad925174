# SPDX-License-Identifier: GPL-3.0-or-later
# Source this in bash to make the shell, Python and GNU Radio Companion use the build tree.
agon_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
export PATH="$agon_root/build/bin:$PATH"
export PYTHONPATH="$agon_root/build/python${PYTHONPATH:+:$PYTHONPATH}"
export GRC_BLOCKS_PATH="$agon_root/grc${GRC_BLOCKS_PATH:+:$GRC_BLOCKS_PATH}"
unset agon_root
