#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/json_fields.h"
#include "stepwatch/formats/tables/json_slips.h"

namespace stepwatch {
namespace {

Result<void> parseFinalValues(const std::string& text, Contents& contents)
{
    if (trimmed(text).empty())
        return failure("the file is empty");
    const auto fields = JsonFieldReader::forThisThread().read(withoutJsonSlips(text));
    if (!fields)
        return failure(fields.error());
    ParsedRun& parsedRun = contents.parsedRun();
    JsonFieldReader::forThisThread().countListedNumbers(parsedRun.tally);
    for (const JsonField& field : *fields) {
        if (const auto value = field.value())
            parsedRun.setFinalValue(field.name, *value);
    }
    // OLMo-core writes this file once, at the end. DVCLive rewrites it all along, and adds the step.
    if (std::ranges::none_of(*fields, [](const JsonField& field) { return field.name == "step"; }))
        parsedRun.editDetails().outcome = Outcome::Finished;
    return {};
}

bool holdsFinalValues(Candidate& file)
{
    const std::string name = lowerCase(file.name());
    const bool usualName = name == "metrics.json";
    if (!usualName && !(name.ends_with(".json") && containsAny(name, {"metrics", "final", "all_results"})))
        return false;
    const std::string_view text = file.text();
    // Under this name, a file that no format can read is damage worth a warning.
    if (!text.starts_with('{'))
        return usualName && !text.starts_with('[') && std::ranges::none_of(allFormats(), [&](const Format& format) {
                   return format.role == FormatRole::Loose && format.open(file);
               });
    const auto length = bracketedLength(text);
    if (!length)
        return usualName;
    if (!trimmed(withoutJsonSlips(text.substr(*length))).empty())
        return false;
    // A whole object and nothing else may also be JSON Lines with only its first row written.
    const auto fields = JsonFieldReader::forThisThread().read(withoutJsonSlips(text));
    if (!fields)
        return usualName;
    const bool couldBeRow = !contains(trimmed(text), "\n") && text.ends_with('\n') &&
                            std::ranges::any_of(*fields, isAxisColumn, &JsonField::name);
    return !couldBeRow && (usualName || std::ranges::any_of(
                                            *fields, [](const JsonField& field) { return field.value().has_value(); }));
}

std::unique_ptr<Source> openFinalValues(Candidate& file)
{
    if (file.isNested() || !holdsFinalValues(file))
        return nullptr;
    return followDocument(file.path(), limits::recordBytes, parseFinalValues);
}

} // namespace

Format finalValuesFormat()
{
    return {.name = "final", .role = FormatRole::Summary, .open = openFinalValues};
}

} // namespace stepwatch
