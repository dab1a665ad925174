// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detection/model.h"

#include "dsp/numeric.h"
#include "dsp/text.h"

#include <nlohmann/json.hpp>
#include <onnxruntime_cxx_api.h>

#include <filesystem>
#include <numeric>

namespace agon {
namespace {

std::unique_ptr<Ort::Session> open_session(const std::string& path)
{
    // Never destroyed: sessions held by Python can outlive static objects.
    static auto* environment = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "agon");
    Ort::SessionOptions options;
    // Snapshots are spread over threads already, and a pool of its own would spin when idle.
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
    return std::make_unique<Ort::Session>(*environment, path.c_str(), options);
}

void require(bool condition, const std::string& cause)
{
    if (!condition)
        throw std::invalid_argument(cause);
}

bool rises(const std::vector<double>& values)
{
    return values.size() >= 2 &&
           std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
}

} // namespace

Model::Model(const std::string& path)
{
    require(std::filesystem::is_regular_file(path), "cannot open the model " + path);
    try {
        try {
            d_session = open_session(path);
        } catch (const Ort::Exception&) {
            throw std::invalid_argument("ONNX Runtime cannot load it");
        }
        Ort::AllocatorWithDefaultOptions allocator;
        const auto metadata =
            d_session->GetModelMetadata().LookupCustomMetadataMapAllocated("agon", allocator);
        require(metadata != nullptr, "it was not written by `agon train`");
        read_metadata(metadata.get());
        std::vector<float> tokens(d_shape.tokens() * d_shape.token_size()),
            statistics(statistic_names().size());
        require(std::isfinite(run(tokens.data(), statistics.data()).logit),
                "its output is not a number");
    } catch (const std::exception& error) {
        const std::string cause = error.what();
        throw std::invalid_argument(
            text(path, " is not a usable model: ", cause.substr(0, cause.find('\n'))));
    }
}

Model::~Model() = default;

void Model::read_metadata(const std::string& content)
{
    const auto json = nlohmann::json::parse(content);
    const int version = json.at("format_version");
    require(version == format_version,
            text("it has format version ",
                 version,
                 ", and this release reads version ",
                 format_version));
    d_name = json.at("name");

    const auto& front_end = json.at("front_end");
    require(front_end.at("form") == "spectrogram" &&
                front_end.at("channels") == nlohmann::json({ "signal", "residual" }),
            "it does not take the smoothed PWVD of signal and residual");
    d_shape = { 2,
                front_end.at("columns"),
                front_end.at("bins"),
                front_end.at("patch_columns"),
                front_end.at("patch_bins") };
    require(d_shape.bins == spectrum_bins && d_shape.columns > 0 && 16 % d_shape.columns == 0,
            "its image must have 128 bins, and 1, 2, 4, 8 or 16 columns");
    d_shape.check();
    require(front_end.at("statistics") == nlohmann::json(statistic_names()),
            "it was trained on other statistics than this release measures");
    require(json.at("kinds") == nlohmann::json(kind_names), "it knows other kinds of interference");

    d_blind_inr_db = json.at("blind_limit").at("inr_db");
    d_blind_cir_db = json.at("blind_limit").at("cir_db");
    const auto read_tail = [](const nlohmann::json& entry) {
        Tail tail{ entry.at("fewest_profile_snapshots"), entry.at("logits"), {} };
        for (const double rate : entry.at("false_alarm_rates"))
            tail.surprises.push_back(-std::log(rate));
        require(rises(tail.logits) && rises(tail.surprises) &&
                    tail.logits.size() == tail.surprises.size(),
                "its thresholds are out of order");
        return tail;
    };
    for (const auto& entry : json.at("thresholds"))
        d_tails.push_back(read_tail(entry));
    d_steady_tail = read_tail(json.at("steady_thresholds"));
    require(!d_tails.empty() && d_tails[0].fewest_snapshots == 0,
            "it has no thresholds for use without a profile");
}

Model::Output Model::run(float* tokens, float* statistics) const
{
    static const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
    const auto tensor = [](float* values, std::initializer_list<size_t> sizes) {
        const std::vector<int64_t> shape(sizes.begin(), sizes.end());
        const size_t count =
            std::accumulate(sizes.begin(), sizes.end(), size_t{ 1 }, std::multiplies());
        return Ort::Value::CreateTensor(memory, values, count, shape.data(), shape.size());
    };
    Output output;
    const Ort::Value inputs[] = { tensor(tokens, { 1, d_shape.tokens(), d_shape.token_size() }),
                                  tensor(statistics, { 1, statistic_names().size() }) };
    Ort::Value outputs[] = { tensor(&output.logit, { 1 }),
                             tensor(output.kinds.data(), { 1, output.kinds.size() }) };
    const char *input_names[] = { "tokens", "statistics" }, *output_names[] = { "logit", "kind" };
    d_session->Run(Ort::RunOptions{ nullptr }, input_names, inputs, 2, output_names, outputs, 2);

    const float highest = *std::max_element(output.kinds.begin(), output.kinds.end());
    float sum = 0;
    for (float& share : output.kinds)
        sum += share = std::exp(share - highest);
    for (float& share : output.kinds)
        share /= sum;
    return output;
}

double Model::surprise(float logit, float profile_snapshots) const
{
    const Tail& tail = *std::find_if(d_tails.rbegin(), d_tails.rend(), [&](const Tail& each) {
        return profile_snapshots >= each.fewest_snapshots;
    });
    return tail.surprise(logit);
}

double Model::Tail::surprise(float logit) const
{
    // Past the measured tail: a likelihood ratio of r is reached by at most 1/r of clean snapshots.
    if (logit >= logits.back())
        return surprises.back() + logit - logits.back();
    const size_t above =
        std::max<size_t>(1, std::upper_bound(logits.begin(), logits.end(), logit) - logits.begin());
    const double share = (logit - logits[above - 1]) / (logits[above] - logits[above - 1]);
    return surprises[above - 1] + std::max(share, 0.0) * (surprises[above] - surprises[above - 1]);
}

} // namespace agon
