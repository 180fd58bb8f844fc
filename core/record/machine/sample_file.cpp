#include "stepwatch/record/machine/sample_file.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/record/machine/node_probe.h"
#include "stepwatch/record/machine/system_files.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fcntl.h>

namespace stepwatch::machine {
namespace {

constexpr std::string_view samplesFolder = ".stepwatch/system";
constexpr int samplesVersion = 1;

} // namespace

SampleFile::SampleFile(std::string saveFolder, int node, std::string host, double interval)
    : m_saveFolder(std::move(saveFolder)), m_node(node), m_host(std::move(host)), m_interval(interval)
{}

bool SampleFile::create(double time)
{
    const Result<OpenFolder> folder = makeHiddenSubfolder(m_saveFolder, samplesFolder);
    if (!folder)
        return false;
    const std::string name = fmt::format("node-{}-{:.0f}-{}.csv", m_node, time, uniqueWord());
    m_file = folder->openFile(name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
    m_path = joinPath(folder->path(), name);
    m_size = 0;
    m_columns.clear();
    m_labels.clear();
    m_waiting.clear();
    return static_cast<bool>(m_file);
}

bool SampleFile::writeWaiting()
{
    const std::size_t written = writeFully(m_file.get(), m_waiting);
    m_size += written;
    return m_waiting.erase(0, written).empty();
}

void SampleFile::append(double time, const Readings& readings)
{
    // The last room on a disk is left to the journal.
    constexpr double spareBytes = 4 * limits::mebibyte;
    const auto isKnown = [](const auto& value) { return !std::isnan(value.second); };
    if (std::ranges::none_of(readings.values, isKnown) || freeBytesIn(m_saveFolder).value_or(spareBytes) < spareBytes)
        return;
    if ((!isFileAt(m_file.get(), m_path) && !create(time)) || !writeWaiting())
        return;
    Json labels = Json::object();
    for (const auto& [device, label] : readings.labels) {
        if (m_labels.emplace(device, label).second)
            labels[device] = label;
    }
    Json comment = m_size > 0 ? Json::object()
                              : Json{{"format", "stepwatch.system"},
                                     {"version", samplesVersion},
                                     {"node", m_node},
                                     {"host", m_host},
                                     {"interval", m_interval}};
    if (!labels.empty())
        comment["labels"] = std::move(labels);
    if (!comment.empty())
        m_waiting += "# " + jsonText(comment, JsonDialect::Python) + "\n";

    std::vector<std::string> columns{"time"};
    std::string row = fmt::format("{:.2f}", time);
    for (const auto& [name, value] : readings.values) {
        columns.push_back(name);
        const bool isWhole = value >= 1000 || value == std::round(value);
        row += std::isnan(value) ? "," : fmt::format(",{:.{}f}", value, isWhole ? 0 : 1);
    }
    if (columns != m_columns)
        m_waiting += joined(columns, ",") + "\n";
    m_columns = std::move(columns);
    m_waiting += row + "\n";
    writeWaiting();
}

int claimNumber(const std::string& saveFolder, std::int64_t launch, std::string_view kind, const std::string& owner,
                int preferred)
{
    const Result<OpenFolder> folder = makeHiddenSubfolder(saveFolder, ".stepwatch/devices");
    if (!folder)
        return preferred;
    // Making a link is atomic on network file systems too. One leads from the number to its owner, and one back.
    const std::string back = fmt::format("launch-{}-{}-of-{:x}", launch, kind, stableHash(owner));
    if (const std::optional<std::int64_t> earlier = parseInteger(targetOf(joinPath(folder->path(), back))))
        return static_cast<int>(std::clamp<std::int64_t>(*earlier, 0, std::numeric_limits<int>::max()));
    for (int number = preferred;; ++number) {
        const std::string name = fmt::format("launch-{}-{}-{}", launch, kind, number);
        if (::symlinkat(owner.c_str(), folder->get(), name.c_str()) == 0) {
            std::ignore = ::symlinkat(std::to_string(number).c_str(), folder->get(), back.c_str());
            return number;
        }
        if (errno != EEXIST)
            return preferred;
    }
}

} // namespace stepwatch::machine
