#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/follow/line_parser.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/formats/trackers/mlflow_points.h"
#include "stepwatch/formats/trackers/mlflow_tags.h"
#include "stepwatch/series/state_archive.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Lines of `<Unix milliseconds> <value> <step>`, and then perhaps a dataset's name and digest.
class MlflowMetricParser : public LineParser {
public:
    MlflowMetricParser(const std::string& name, TrackerPoints::Choice choice, MlflowSplits splits = {})
        : m_name(name), m_choice(choice), m_id(contents.parsedRun().metrics.idOf(name)),
          m_points(contents, contents.parsedRun(), choice, std::move(splits))
    {
        keepsState = true;
    }

    void transfer(StateArchive& archive) override
    {
        LineParser::transfer(archive);
        archive(m_points, m_stepDigits);
    }

    std::size_t consume(std::string_view bytes) override
    {
        const std::size_t used = LineParser::consume(bytes);
        finishRows();
        return used;
    }

    std::size_t consumeTail(std::string_view bytes, IdleState idle) override
    {
        const std::size_t used = LineParser::consumeTail(bytes, idle);
        finishRows();
        return used;
    }

private:
    void finishRows()
    {
        m_points.flush();
        if (m_points.betterSplits())
            successor = std::make_unique<MlflowMetricParser>(m_name, m_choice, *m_points.betterSplits());
    }

    LastLine readUnterminatedLine(std::string_view line) override
    {
        const std::vector<std::string_view> fields = split(line.substr(0, limits::nameBytes), ' ');
        return fields.size() < 3 || fields[2].empty() ? LastLine::Unfinished
               : fields[2].size() < m_stepDigits      ? LastLine::LooksCut
                                                      : LastLine::LooksWhole;
    }

    void readLine(std::string_view line) override
    {
        if (trimmed(line).empty())
            return;
        const std::vector<std::string_view> fields = split(trimmed(line).substr(0, limits::nameBytes), ' ');
        const auto time = parseInteger(fields[0]);
        const auto value = fields.size() > 1 ? parseDouble(fields[1]) : std::nullopt;
        const auto step = fields.size() > 2 ? parseInteger(fields[2]) : 0;
        if (!time || !value || !step) {
            contents.tally.skipLine("it is not a time, a value and a step", lineNumber(), line);
            return complain("expected a time, a value and a step, but found '" + excerpt(line) + "'");
        }
        m_stepDigits = fields.size() > 2 ? fields[2].size() : 0;
        MlflowLabels labels;
        // A dataset's name may have spaces.
        if (fields.size() > 4)
            labels = {std::string(fields[3].data(), fields.back().data() - 1), std::string(fields.back())};
        m_points.add(m_id, {*step, *value, static_cast<double>(*time) / 1000}, labels);
    }

    std::string m_name;
    TrackerPoints::Choice m_choice;
    MetricTable::Id m_id;
    MlflowPoints m_points;
    std::size_t m_stepDigits = 0;
};

/// The name of the experiment whose folder holds a run; empty if the run has been copied out of it.
std::string mlflowExperimentOf(const Storage& storage, const std::string& runFolder)
{
    const auto file = readWholeFile(storage, joinPath(folderOf(runFolder), "meta.yaml"), limits::yamlBytes);
    if (!file || !contains(file->bytes, "artifact_location:"))
        return {};
    const Json experiment = parseYaml(file->bytes).value_or(Json());
    return member(experiment, "name").is_null() ? "" : displayText(member(experiment, "name"));
}

Result<void> parseMlflowMeta(const std::string& text, const std::string& experiment, Contents& contents)
{
    const auto meta = parseYaml(text);
    if (!meta || !meta->is_object())
        return meta ? failure("the file is empty") : failure(meta.error());
    RunDetails& details = contents.parsedRun().editDetails();
    details.ownName = textMember(*meta, "run_name");
    const std::int64_t status = integerMember(*meta, "status").value_or(0);
    details.outcome = status == 3   ? Outcome::Finished
                      : status == 4 ? Outcome::Crashed
                      : status == 5 ? Outcome::Stopped
                                    : std::optional<Outcome>();
    details.project = experiment;
    addMlflowTimes(details, numberMember(*meta, "start_time").value_or(0), numberMember(*meta, "end_time").value_or(0));
    return {};
}

bool isMlflowRun(const Storage& storage, const std::string& folder, bool evenIfDeleted)
{
    const auto meta = readWholeFile(storage, joinPath(folder, "meta.yaml"), limits::yamlBytes);
    // Experiments and models have a meta.yaml too.
    return meta && containsAny(meta->bytes, {"\nrun_id:", "\nrun_uuid:"}) &&
           (evenIfDeleted || !contains(meta->bytes, "lifecycle_stage: deleted"));
}

std::unique_ptr<Source> openMlflowFile(Candidate& file)
{
    std::string_view name = file.name();
    const bool isMetric = skipPrefix(name, "metrics/");
    const bool isParameter = !isMetric && skipPrefix(name, "params/");
    const bool isTag = !isMetric && !isParameter && skipPrefix(name, "tags/");
    if (!(isMetric || isParameter || isTag || name == "meta.yaml") ||
        !isMlflowRun(file.storage(), file.folder(), false))
        return nullptr;
    if (isMetric)
        return followStream(file.path(), [metric = std::string(name), choice = TrackerPoints::choiceIn(file.choice())] {
            return std::make_unique<MlflowMetricParser>(metric, choice);
        });
    if (isTag)
        return followDocument(
            file.path(), limits::configBytes,
            [key = std::string(name), folder = file.folder()](const std::string& text, Contents& contents) {
                addMlflowTag(contents.parsedRun().editDetails(), key, text);
                if (key == mlflowTablesTag)
                    addMlflowTables(contents.parsedRun().media, folder, text);
                return Result<void>();
            });
    if (!isParameter)
        return followDocument(file.path(), limits::yamlBytes,
                              [experiment = mlflowExperimentOf(file.storage(), file.folder())](const std::string& text,
                                                                                               Contents& contents) {
                                  return parseMlflowMeta(text, experiment, contents);
                              });
    return followDocument(file.path(), limits::configBytes,
                          [key = asUtf8(name)](const std::string& text, Contents& contents) {
                              contents.parsedRun().setConfig({{key, asUtf8(text)}});
                              return Result<void>();
                          });
}

bool ownsMlflowFolder(const Storage& storage, const std::string& folder, std::string_view subfolder)
{
    const std::string_view top = subfolder.substr(0, subfolder.find('/'));
    return (isOneOf(top, {"metrics", "params", "tags"}) || isOneOf(subfolder, {"artifacts", "inputs", "outputs"})) &&
           isMlflowRun(storage, folder, true);
}

} // namespace

Format mlflowFilesFormat()
{
    return {.name = "mlflow",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openMlflowFile,
            .step = TrackerPoints::description,
            .ownsSubfolder = ownsMlflowFolder,
            .pictureFolder = "artifacts"};
}

} // namespace stepwatch
