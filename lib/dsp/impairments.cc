// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/impairments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/impairments.cc"
#include <hwy/foreach_target.h>

#include "dsp/complex_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace agon::HWY_NAMESPACE {
namespace {

struct Terms {
    Complex carrier, dc, image, slope;
    Real power, time, bend;
};

//! The waveforms to fit, a vector at a time. They are near enough orthogonal to fit one by one.
class TermMaker
{
public:
    TermMaker(const cfloat* carrier, size_t count, double dc_frequency)
        : d_carrier(carrier), d_time_step(2.0f / count), d_oscillator(0, dc_frequency)
    {
    }

    HWY_INLINE Terms next(size_t i)
    {
        const cfloat* at = d_carrier + i;
        const Complex carrier = load(at), dc = d_oscillator.next();
        const Complex slope = (load(at + 1) - load(at - 1)) * broadcast(0.72f) -
                              (load(at + 2) - load(at - 2)) * broadcast(0.114f);
        const Real time = hn::MulSub(
            hn::Iota(tag, 0) + broadcast(float(i)), broadcast(d_time_step), broadcast(1.0f));
        return { carrier,
                 dc,
                 correlate(dc * dc, carrier),
                 slope,
                 norm(carrier),
                 time,
                 hn::MulSub(time, time, broadcast(1 / 3.0f)) };
    }

private:
    const cfloat* d_carrier;
    float d_time_step;
    Oscillator d_oscillator;
};

Impairments fit_and_remove(const cfloat* signal,
                           cfloat* residual,
                           size_t count,
                           float carrier_power,
                           double dc_frequency,
                           double half_width)
{
    thread_local Buffer<cfloat> storage;
    storage.resize(count + 2 * block_symbols);
    cfloat* carrier = storage.data() + block_symbols;
    const float scale = 1 / std::sqrt(carrier_power);
    for (size_t i = 0; i < count; i += lanes)
        store((load(signal + i) - load(residual + i)) * broadcast(scale), carrier + i);
    for (const ptrdiff_t i :
         { ptrdiff_t(-2), ptrdiff_t(-1), ptrdiff_t(count), ptrdiff_t(count + 1) })
        carrier[i] = (signal[i] - residual[i]) * scale;

    Complex on_dc = complex_zero(), on_image = on_dc, on_linear = on_dc, on_cubic = on_dc;
    Real on_drift = zero(), on_bend = on_drift, slopes = on_drift;
    Real moments[3] = { zero(), zero(), zero() };
    TermMaker fitting(carrier, count, dc_frequency);
    for (size_t i = 0; i < count; i += lanes) {
        const Terms terms = fitting.next(i);
        const Complex error = load(residual + i), along = correlate(error, terms.carrier);
        const Real early = correlate(error, terms.slope).re;
        on_dc = on_dc + correlate(error, terms.dc);
        on_image = on_image + correlate(error, terms.image);
        on_linear = on_linear + along;
        on_cubic = on_cubic + along * terms.power;
        on_drift += early * terms.time;
        on_bend += early * terms.bend;
        slopes += norm(terms.slope);
        moments[0] += terms.power;
        moments[1] += terms.power * terms.power;
        moments[2] += terms.power * terms.power * terms.power;
    }
    const float energy = total(moments[0]) + 1e-6f, slope_energy = total(slopes) + 1e-6f;
    const float linear_part = total(moments[1]) / energy;
    const float cubic_energy = total(moments[2]) - linear_part * total(moments[1]) + 1e-3f * energy;
    const cfloat cubic = (total(on_cubic) - linear_part * total(on_linear)) / cubic_energy;
    // What lies beyond the band was filtered out; its term would only alias back in.
    const cfloat dc = std::abs(dc_frequency) < 0.5 ? total(on_dc) / float(count) : 0;
    const cfloat image =
        2 * std::abs(dc_frequency) + half_width < 0.46 ? total(on_image) / energy : 0;
    const float drift = total(on_drift) / (slope_energy / 3);
    const float bend = total(on_bend) / (slope_energy * 4 / 45);

    TermMaker removing(carrier, count, dc_frequency);
    for (size_t i = 0; i < count; i += lanes) {
        const Terms terms = removing.next(i);
        const Complex explained =
            terms.dc * broadcast(dc) + terms.image * broadcast(image) +
            terms.carrier * broadcast(cubic) * (terms.power - broadcast(linear_part)) +
            terms.slope * (terms.time * broadcast(drift) + terms.bend * broadcast(bend));
        store(load(residual + i) - explained, residual + i);
    }
    return { dc,
             2 * drift * scale / samples_per_symbol,
             power_of(cubic * scale) * cubic_energy / energy };
}

} // namespace
} // namespace agon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace agon {

HWY_EXPORT(fit_and_remove);

Impairments remove_impairments(const cfloat* signal,
                               cfloat* residual,
                               size_t count,
                               float carrier_power,
                               double dc_frequency,
                               double half_width)
{
    return HWY_DYNAMIC_DISPATCH(fit_and_remove)(
        signal, residual, count, carrier_power, dc_frequency, half_width);
}

} // namespace agon
#endif
