// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_agon_EXPORTS
#define AGON_API __GR_ATTR_EXPORT
#else
#define AGON_API __GR_ATTR_IMPORT
#endif
