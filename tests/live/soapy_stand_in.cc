// SPDX-License-Identifier: GPL-3.0-or-later
// A SoapySDR radio without a clock. It plays a cf32 file once, and overflows at one sample.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <fstream>
#include <unistd.h>

using namespace SoapySDR;
using Names = std::vector<std::string>;

class StandIn : public Device
{
public:
    explicit StandIn(const Kwargs& args)
        : d_file(args.at("file"), std::ios::binary), d_to_overflow(std::stol(args.at("overflow")))
    {
    }

    size_t getNumChannels(int) const override { return 1; }
    Names listAntennas(int, size_t) const override { return { "LNAW", "LNAH" }; }
    void setAntenna(int, size_t, const std::string& name) override { d_antenna = name; }
    std::string getAntenna(int, size_t) const override { return d_antenna; }
    Range getGainRange(int, size_t) const override { return { 0, 50 }; }
    void setGain(int, size_t, double gain_db) override { d_gain_db = gain_db; }
    double getGain(int, size_t) const override { return d_gain_db; }
    RangeList getSampleRateRange(int, size_t) const override { return { { 1e5, 1e7 } }; }
    void setSampleRate(int, size_t, double rate_hz) override { d_rate_hz = rate_hz; }
    double getSampleRate(int, size_t) const override { return d_rate_hz; }
    void setFrequency(int, size_t, double hz, const Kwargs&) override { d_hz = std::min(hz, 2e9); }
    double getFrequency(int, size_t) const override { return d_hz; }

    Stream* setupStream(int, const std::string&, const std::vector<size_t>&, const Kwargs&) override
    {
        return reinterpret_cast<Stream*>(this);
    }

    int readStream(Stream*, void* const* out, size_t count, int&, long long&, long) override
    {
        if (d_to_overflow == 0) {
            d_to_overflow = -1;
            usleep(200'000);
            return SOAPY_SDR_OVERFLOW;
        }
        d_file.read(static_cast<char*>(out[0]), 8 * std::min<size_t>(count, d_to_overflow));
        if (d_file.gcount() == 0)
            pause(); // as a driver that has hung
        d_to_overflow -= d_file.gcount() / 8;
        return d_file.gcount() / 8;
    }

private:
    std::ifstream d_file;
    long d_to_overflow;
    std::string d_antenna = "LNAW";
    double d_gain_db = 0, d_rate_hz = 1e5, d_hz = 0;
};

static Registry registry(
    "stand_in",
    [](const Kwargs& args) { return KwargsList{ args }; },
    [](const Kwargs& args) -> Device* { return new StandIn(args); },
    SOAPY_SDR_ABI_VERSION);
