// SPDX-License-Identifier: GPL-3.0-or-later
#include "model_path.h"

#include <dlfcn.h>
#include <filesystem>
#include <set>
#include <stdexcept>

namespace gr::agon {
namespace {

namespace fs = std::filesystem;

fs::path models_folder()
{
    Dl_info library;
    if (!dladdr(reinterpret_cast<void*>(&models_folder), &library))
        throw std::runtime_error("cannot tell where the gr-agon library is");
    const fs::path folder = fs::weakly_canonical(library.dli_fname).parent_path();
    const fs::path installed = folder / AGON_LIBRARY_TO_DATA / "gr-agon/models";
    return fs::exists(installed) ? installed : folder / "../share/gr-agon/models";
}

} // namespace

std::string model_path(const std::string& name_or_file)
{
    const fs::path given = name_or_file;
    if (given.has_parent_path() || given.extension() == ".onnx")
        return name_or_file;
    const fs::path folder = models_folder().lexically_normal();
    if (const fs::path shipped = folder / (name_or_file + ".onnx"); fs::exists(shipped))
        return shipped;
    if (fs::is_regular_file(given))
        return name_or_file;

    std::set<std::string> names;
    std::error_code no_folder;
    for (const auto& entry : fs::directory_iterator(folder, no_folder))
        if (entry.path().extension() == ".onnx")
            names.insert(entry.path().stem());
    std::string listed;
    for (const std::string& name : names)
        listed += (listed.empty() ? "" : ", ") + name;
    throw std::invalid_argument(
        "there is no model called '" + name_or_file + "'; give an ONNX file" +
        (names.empty() ? ", since " + folder.string() + " holds none" : " or one of: " + listed));
}

} // namespace gr::agon
