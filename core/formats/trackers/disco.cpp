#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/trackers/disco_samples.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

void addDiscoList(MetricTable& metrics, const std::string& name, const Json& list)
{
    // Lists grow at different rates and skip entries, so the position in the list is the only reliable x.
    for (std::size_t index = 0; index < list.size(); ++index) {
        if (const auto value = numberEvenIfQuoted(list[index]))
            metrics.add(name, {static_cast<Step>(index), *value});
    }
}

Result<void> parseDisco(const std::string& path, const std::string& text, Contents& contents)
{
    const auto document = parseJson(text);
    if (!document)
        return failure(document.error());
    if (!document->is_object())
        return failure("not a JSON object");
    ParsedRun& parsedRun = contents.parsedRun();
    parsedRun.metrics.setIndexed(true);
    parsedRun.step = {StepMeaning::Unit::Position, "the position in each list, since the lists carry no steps"};
    const Json& parameters = member(*document, "parameters");
    Json config = parameters.is_object() ? parameters : Json::object();
    for (const auto& [key, value] : document->get_ref<const Json::object_t&>()) {
        if (value.is_array())
            addDiscoList(parsedRun.metrics, key, value);
        else if (!isOneOf(key, {"parameters", "steps", "ministeps"}) && member(parameters, key).is_null())
            appendMember(config, key, value);
    }
    parsedRun.setConfig(std::move(config));
    addDiscoSamples(*document, path, parsedRun.media);
    return {};
}

/// Whether `key` occurs in the text with a value that starts with one of `openers`.
bool hasKeyWith(std::string_view text, std::string_view key, std::string_view openers)
{
    const std::size_t at = text.find(key);
    std::string_view rest = at == std::string_view::npos ? std::string_view() : trimmed(text.substr(at + key.size()));
    return skipPrefix(rest, ":") && trimmed(rest).find_first_of(openers) == 0;
}

bool looksLikeDisco(Candidate& file)
{
    const std::string_view text = file.text();
    const auto length = bracketedLength(text);
    if (!text.starts_with('{') || (length && !trimmed(text.substr(*length)).empty()))
        return false;
    const bool hasSteps = hasKeyWith(text, "\"steps\"", "0123456789");
    const bool hasParameters = hasKeyWith(text, "\"parameters\"", "{");
    // Keras users save `history.history` in the same shape.
    const bool hasLossList = hasKeyWith(text, "loss\"", "[");
    return hasKeyWith(text, "\"ministeps\"", "0123456789") || hasLossList || (hasSteps && hasParameters) ||
           (hasParameters && containsAny(text, {"n_gradient_steps", "scoring_size"})) ||
           (file.chosen() && (hasSteps || hasParameters) && contains(text, "["));
}

std::unique_ptr<Source> openDisco(Candidate& file)
{
    if (file.isNested() || extensionOf(file.name()) == "jsonl" || !looksLikeDisco(file))
        return nullptr;
    return followDocument(file.path(), limits::documentBytes, std::bind_front(parseDisco, file.path()));
}

} // namespace

Format discoFormat()
{
    return {.name = "disco", .authority = Authority::Table, .open = openDisco};
}

} // namespace stepwatch
