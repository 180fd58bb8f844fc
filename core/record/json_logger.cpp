#include "stepwatch/record/json_logger.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

bool isSampleKey(std::string_view key)
{
    return isOneOf(key, {"samples", "samples_ids", "proposal_scores", "target_scores", "model_scores"});
}

} // namespace

JsonLogger::JsonLogger(JsonLoggerOptions options, std::string path)
    : m_options(std::move(options)), m_path(std::move(path)), m_data(std::make_unique<Json>(Json::object()))
{}

JsonLogger::JsonLogger(JsonLogger&&) noexcept = default;

JsonLogger::~JsonLogger()
{
    if (m_data)
        reportWriting(m_options.onWarning, save(), m_failing);
}

Result<JsonLogger> JsonLogger::create(JsonLoggerOptions options)
{
    if (const char* const fromEnvironment = std::getenv("DISCO_SAVE_PATH");
        options.path.empty() && fromEnvironment != nullptr)
        options.path = fromEnvironment;
    if (options.path.empty())
        return failure("path: give one, or set DISCO_SAVE_PATH");
    if (options.saveSteps < 0)
        return failure("save_steps: use 1 or more, or 0 to save only on exit");
    std::string path = joinPath(joinPath(options.path, options.project), options.name + ".json");
    return checkFileName("project", options.project)
        .and_then([&] { return checkFileName("name", options.name); })
        .map([&] { return JsonLogger(std::move(options), std::move(path)); });
}

Result<void> JsonLogger::set(const std::string& key, const Json& value)
{
    if (isSampleKey(key) && m_options.storeEvalSamples)
        return failure(fmt::format("'{}' is where evaluation samples are stored; use another key", key));
    if (const auto checked = checkSerialisable(value); !checked)
        return failure(key + ": " + checked.error().message);
    (*m_data)[key] = value;
    return {};
}

Result<void> JsonLogger::addMetric(const std::string& name, Number value)
{
    const bool reserved =
        isOneOf(name, {"steps", "ministeps", "parameters"}) || (isSampleKey(name) && m_options.storeEvalSamples);
    if (const Json& known = member(*m_data, name); reserved || !(known.is_null() || known.is_array()))
        return failure(fmt::format("a metric cannot be named '{}': the file uses that key for something else", name));
    (*m_data)[name].push_back(value.integer() != nullptr ? Json(*value.integer()) : Json(value.value()));
    return {};
}

void JsonLogger::addEvalSamples(const std::vector<EvalSample>& samples)
{
    if (!m_options.storeEvalSamples)
        return;
    const auto addColumn = [&](const char* key, auto field) {
        Json& column = (*m_data)[key].emplace_back(Json::array());
        for (const EvalSample& sample : samples)
            column.push_back(sample.*field);
    };
    addColumn("samples", &EvalSample::text);
    addColumn("samples_ids", &EvalSample::tokenIds);
    addColumn("proposal_scores", &EvalSample::proposalScore);
    addColumn("target_scores", &EvalSample::targetScore);
    addColumn("model_scores", &EvalSample::modelScore);
}

void JsonLogger::beginStep(Step step)
{
    (*m_data)["steps"] = step;
    if (m_options.saveSteps > 0 && step % m_options.saveSteps == 0)
        reportWriting(m_options.onWarning, save(), m_failing);
}

void JsonLogger::beginMinistep(Step ministep)
{
    (*m_data)["ministeps"] = ministep;
}

Result<void> JsonLogger::keepEarlierFile()
{
    if (m_ownsFile || ::access(m_path.c_str(), F_OK) != 0)
        return {};
    const std::string stem = m_path.substr(0, m_path.rfind('.'));
    for (int number = 1;; ++number) {
        const std::string kept = fmt::format("{}.{}.json", stem, number);
        if (::access(kept.c_str(), F_OK) == 0)
            continue;
        if (::rename(m_path.c_str(), kept.c_str()) != 0)
            return failure(fmt::format("{}: cannot set the earlier run aside: {}", m_path, systemErrorText()));
        return {};
    }
}

Result<void> JsonLogger::save()
{
    return OpenFolder::make(m_options.path, folderOf(joinPath(m_options.project, m_options.name)))
        .and_then([&](const OpenFolder&) { return keepEarlierFile(); })
        .and_then([&] {
            m_ownsFile = true;
            return replaceFileIn(m_options.path, joinPath(m_options.project, m_options.name + ".json"),
                                 jsonText(*m_data, JsonDialect::Python));
        });
}

} // namespace stepwatch
