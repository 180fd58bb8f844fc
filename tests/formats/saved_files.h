#pragma once

#include "tests/formats/tracker_files.h"
#include "tests/support/gzip.h"

#include <nlohmann/json.hpp>

#include <vector>

/// Writes NumPy's, Jupyter's and SwanLab's files by hand, sharing no code with their readers.
namespace stepwatch::testing {

namespace numpy {

inline std::string raw(const std::string& type, const std::string& shape, const std::string& data,
                       bool isFortran = false)
{
    std::string header = "{'descr': '" + type + "', 'fortran_order': " + (isFortran ? "True" : "False") +
                         ", 'shape': (" + shape + "), }";
    header.resize(117, ' ');
    return std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" + data;
}

inline std::string array(const std::vector<double>& values, const std::string& shape = {}, bool isFortran = false)
{
    std::string data;
    for (const double value : values)
        data += rawBytes(value);
    return raw("<f8", shape.empty() ? std::to_string(values.size()) + "," : shape, data, isFortran);
}

inline std::string archive(const std::vector<std::pair<std::string, std::string>>& arrays, bool isCompressed = false)
{
    const auto two = [](std::size_t value) { return rawBytes(static_cast<std::uint16_t>(value)); };
    const auto four = [](std::size_t value) { return rawBytes(static_cast<std::uint32_t>(value)); };
    std::string members;
    std::string directory;
    for (const auto& [stem, bytes] : arrays) {
        const std::string name = stem + ".npy";
        const std::string gzip = gzipped(bytes);
        const std::string stored = isCompressed ? gzip.substr(10, gzip.size() - 18) : bytes;
        const std::string fields = two(20) + two(0) + two(isCompressed ? 8 : 0) + two(0) + two(33) +
                                   four(bitwiseCrc(bytes, 0xEDB88320)) + four(stored.size()) + four(bytes.size()) +
                                   two(name.size()) + two(0);
        directory += "PK\1\2" + two(20) + fields + std::string(10, '\0') + four(members.size()) + name;
        members += "PK\3\4" + fields + name + stored;
    }
    return members + directory + "PK\5\6" + four(0) + two(arrays.size()) + two(arrays.size()) + four(directory.size()) +
           four(members.size()) + two(0);
}

} // namespace numpy

namespace jupyter {

using Output = nlohmann::json;

inline Output stream(const std::string& text, const std::string& name = "stdout")
{
    return {{"output_type", "stream"}, {"name", name}, {"text", Output::array({text})}};
}

inline Output display(const std::string& plain, const std::string& type = {}, const std::string& rich = {})
{
    Output output = {{"output_type", "display_data"}, {"data", {{"text/plain", plain}}}};
    if (!type.empty())
        output["data"][type] = rich;
    return output;
}

inline Output html(const std::string& markup)
{
    return display("<IPython.core.display.HTML object>", "text/html", markup);
}

inline Output exception(const std::string& name, const std::string& message = {})
{
    return {{"output_type", "error"}, {"ename", name}, {"evalue", message}};
}

/// Each cell's source looks like a log too.
inline std::string notebook(const std::vector<std::vector<Output>>& cells)
{
    Output all = Output::array();
    for (const std::vector<Output>& outputs : cells)
        all.push_back({{"outputs", outputs}, {"source", "step 1 loss 9\nstep 2 loss 8\n"}});
    return Output{{"cells", all}, {"nbformat", 4}}.dump();
}

} // namespace jupyter

namespace swanlab {

inline std::string file(char version, std::initializer_list<std::string> records)
{
    return wandb::file(records).replace(0, 7, std::string(":SWL\xD6\xE1") + version);
}

inline std::string scalar(std::int64_t step, const std::string& key, double value)
{
    return proto::bytes(13, proto::bytes(1, key) + proto::integer(2, step) +
                                proto::bytes(4, proto::integer(1, 1'800'000'000)) +
                                proto::bytes(5, value == 0 ? "" : proto::real(1, value)));
}

inline std::string entry(int step, const std::string& data)
{
    return "{\"index\": " + std::to_string(step) + ", \"data\": " + data +
           ", \"create_time\": \"2026-02-03T10:11:00.5+00:00\"}\n";
}

} // namespace swanlab

inline const std::string optunaTables =
    "CREATE TABLE studies (study_id INTEGER PRIMARY KEY, study_name);"
    "CREATE TABLE study_directions (direction, study_id, objective);"
    "CREATE TABLE study_system_attributes (study_id, key, value_json);"
    "CREATE TABLE trials (trial_id INTEGER PRIMARY KEY, number, study_id, state, datetime_start);"
    "CREATE TABLE trial_user_attributes (trial_id, key, value_json);"
    "CREATE TABLE trial_params (trial_id, param_name, param_value, distribution_json);"
    "CREATE TABLE trial_values (trial_id, objective, value, value_type);"
    "CREATE TABLE trial_intermediate_values (trial_id, step, intermediate_value, intermediate_value_type);";

} // namespace stepwatch::testing
