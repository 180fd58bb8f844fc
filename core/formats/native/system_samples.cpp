// The sampler's files, `.stepwatch/system/node-<N>-<anything>.csv`: a table with a row for each sample of one node.

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/line_parser.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/series/state_archive.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr std::string_view sampleFolder = ".stepwatch/system";
constexpr std::int64_t newestSampleVersion = 1;

class SampleParser : public LineParser {
public:
    SampleParser() { keepsState = true; }

    void transfer(StateArchive& archive) override
    {
        LineParser::transfer(archive);
        archive(m_columns, m_longestPause, m_isTooNew);
    }

private:
    void readLine(std::string_view line) override
    {
        m_cells.clear();
        if (trimmed(line).empty())
            return;
        if (m_isTooNew)
            contents.tally.skipLine("a later release wrote the file", lineNumber(), line);
        else if (line.starts_with('#'))
            readDescription(line);
        else if (line == "time" || line.starts_with("time,"))
            readHeader(line);
        else
            readRow(line);
    }

    void finishLines() override
    {
        if (wantsWhole != nullptr)
            m_parsedRun.samples.thin(*wantsWhole);
    }

    void reject(std::string_view line, const std::string& cause)
    {
        m_cells.clear();
        contents.tally.skipLine("it is damaged", lineNumber(), line);
        complain(cause);
    }

    void readDescription(std::string_view line)
    {
        const Result<Json> fields = parseJson(line.substr(1));
        if (!fields)
            return reject(line, "the description after '#' is not JSON: " + fields.error().message);
        if (const auto supported = checkFormatVersion(*fields, newestSampleVersion); !supported) {
            m_isTooNew = true;
            return complain(supported.error().message);
        }
        if (const std::optional<double> interval = numberMember(*fields, "interval"))
            m_longestPause = std::max(30.0, 5 * *interval);
        const Json& labels = member(*fields, "labels");
        if (!labels.is_object())
            return;
        auto& known = m_parsedRun.editDetails().deviceLabels;
        for (const auto& [device, label] : labels.get_ref<const Json::object_t&>()) {
            if (label.is_string() && known.size() < limits::settingsPerRun)
                known.emplace_back(asUtf8(device), asUtf8(label.get_ref<const std::string&>()));
        }
    }

    void readHeader(std::string_view line)
    {
        m_columns.clear();
        if (std::cmp_greater(std::ranges::count(line, ','), limits::metricsPerRun))
            return reject(
                line, fmt::format("more than {} columns, which is the limit", groupedNumber(limits::metricsPerRun)));
        const std::vector<std::string_view> names = split(line, ',');
        for (const std::string_view name : std::span(names).subspan(1)) {
            if (!name.starts_with("system/")) {
                m_columns.clear();
                return reject(line, fmt::format("the column '{}' does not start with 'system/'", excerpt(name)));
            }
            m_columns.push_back(m_parsedRun.samples.idOf(name));
        }
    }

    void readRow(std::string_view line)
    {
        if (const auto commas = std::ranges::count(line, ','); commas != std::ssize(m_columns))
            return reject(line, fmt::format("expected {} cells, but found {}", m_columns.size() + 1, commas + 1));
        m_cells = split(line, ',');
        const double time = parseDouble(m_cells.front()).value_or(notANumber);
        if (!std::isfinite(time))
            return reject(line, fmt::format("'{}' is not a time", excerpt(m_cells.front())));
        const auto isBad = [](std::string_view cell) { return !cell.empty() && !parseDouble(cell); };
        if (const auto bad = std::ranges::find_if(m_cells, isBad); bad != m_cells.end())
            return reject(line, fmt::format("'{}' is not a number", excerpt(*bad)));
        for (std::size_t column = 0; column < m_columns.size(); ++column) {
            if (const std::optional<double> value = parseDouble(m_cells[column + 1]))
                m_parsedRun.samples.addSample(m_columns[column], {rowStep(), *value, time}, m_longestPause);
        }
    }

    /// A sample's step is its line's number, counted from the usual first row.
    Step rowStep() const { return std::max<Step>(0, static_cast<Step>(lineNumber()) - 3); }

    std::optional<RowRoute> routeOf(std::string_view line) override
    {
        if (m_cells.empty() || m_cells.front().data() != line.data())
            return std::nullopt;
        MetricTable& samples = m_parsedRun.samples;
        const std::optional<double> time = parseDouble(m_cells.front());
        RowRoute route{line, &samples, rowStep(), {{m_cells.front(), RowRoute::Rule::SampleTime}}, m_longestPause};
        for (std::size_t column = 0; column < m_columns.size(); ++column) {
            const MetricTable::Id id = m_columns[column];
            if (m_cells[column + 1].empty())
                continue;
            // After the clock was set back, each row's time needs correcting.
            if (id == MetricTable::refused || samples.lastPoint(id).value_or(Point()).time != time)
                return std::nullopt;
            route.slots.push_back({m_cells[column + 1], RowRoute::Rule::Any, id});
        }
        return route;
    }

    ParsedRun& m_parsedRun = contents.parsedRun();
    std::vector<MetricTable::Id> m_columns;
    std::vector<std::string_view> m_cells; ///< Of the line just read; empty unless it was a row.
    double m_longestPause = 30;
    bool m_isTooNew = false;
};

std::unique_ptr<Source> openSampleFile(Candidate& file)
{
    if (folderOf(file.name()) != sampleFolder || !file.name().ends_with(".csv"))
        return nullptr;
    return followStream<SampleParser>(file.path());
}

bool ownsSampleFolder(const Storage&, const std::string&, std::string_view subfolder)
{
    return subfolder == sampleFolder;
}

} // namespace

Format systemSamplesFormat()
{
    return {.name = "system",
            .role = FormatRole::Companion,
            .open = openSampleFile,
            .step = "the number of the sample",
            .ownsSubfolder = ownsSampleFolder,
            .holdsSamples = true};
}

} // namespace stepwatch
