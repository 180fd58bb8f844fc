#include "stepwatch/formats/tables/json_rows.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/column_traits.h"
#include "stepwatch/formats/tables/json_fields.h"
#include "stepwatch/formats/tables/json_slips.h"

namespace stepwatch {
namespace {

bool isMetricRow(std::span<const JsonField> fields, const Candidate& file)
{
    bool hasAxis = false;
    bool hasMetricName = false;
    std::size_t numbers = 0;
    std::size_t proseBytes = 0;
    std::vector<std::string> names;
    for (const JsonField& field : fields) {
        if (!field.value()) {
            proseBytes += field.text.size();
            hasAxis = hasAxis || (isAxisColumn(field.name) && contains(field.text, "/"));
            continue;
        }
        const bool isAxis = isAxisColumn(field.name);
        hasAxis = hasAxis || isAxis;
        hasMetricName = hasMetricName || soundsLikeMetric(field.name);
        numbers += isAxis ? 0 : 1;
        if (!hasMetricName)
            names.emplace_back(field.name);
    }
    hasMetricName = hasMetricName || (!hasAxis && countsResults(names));
    const bool mostlyNumbers = proseBytes < 100 + 20 * numbers;
    return numbers > 0 && (file.chosen() || (hasAxis && hasMetricName) ||
                           (mostlyNumbers && (hasAxis || hasMetricName || isNamedLikeLog(file.name()))));
}

} // namespace

bool looksLikeMetricRows(std::string_view text, const Candidate& file)
{
    // The first rows may be a header of settings, or damaged.
    for (int row = 0; row < 32; ++row) {
        text.remove_prefix(std::min(text.find('{'), text.size()));
        const auto length = bracketedLength(text);
        const auto fields =
            length ? JsonFieldReader::forThisThread().read(withoutJsonSlips(text.substr(0, *length))) : failure("");
        if (fields && isMetricRow(*fields, file))
            return true;
        text.remove_prefix(std::min(fields ? length.value_or(0) : text.find('\n'), text.size()));
    }
    return false;
}

} // namespace stepwatch
