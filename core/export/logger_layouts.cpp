#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/export/layouts.h"
#include "stepwatch/export/step_rows.h"
#include "stepwatch/record/support.h"

// The files of OLMo-core and disco, in Python's dialect, for the scripts that already read them.
namespace stepwatch {
namespace {

template <typename WriteRun>
bool writeFilePerRun(const Selection& selection, ExportStream& out, const WriteRun& writeRun)
{
    const std::vector<std::string> names = safeFileNames(selection);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!writeRun(selection.runs[i], names.size() > 1 ? names[i] : std::string()) || !out.passOn(0))
            return false;
    }
    return true;
}

} // namespace

bool writeStepsLayout(const Selection& selection, ExportStream& out)
{
    return writeFilePerRun(selection, out, [&](const SelectedRun& selected, const std::string& folder) {
        for (StepRows rows(survivingAttempt(selected), selection.filter); rows.next();) {
            if (!out.beginFile(joinPath(folder, "metrics_step" + std::to_string(rows.step()) + ".json")))
                return false;
            out.text += '{';
            for (const auto& [metric, value] : rows.cells())
                appendMetric(out.text, selected.metrics[metric]->name, value);
            out.text += '}';
            if (!out.passOn(rows.cells().size()))
                return false;
        }
        return true;
    });
}

bool writeFinalLayout(const Selection& selection, ExportStream& out)
{
    const ExportFilter& filter = selection.filter;
    return writeFilePerRun(selection, out, [&](const SelectedRun& selected, const std::string& folder) {
        if (!folder.empty() && !out.beginFile(folder + "/metrics.json"))
            return false;
        out.text += '{';
        // A run's own final values are newer than its last step file, but have no step, so a step filter excludes them.
        TextMap<bool> written;
        for (const auto& [name, value] : selected.run->details->finalValues) {
            if (!filter.from && !filter.to && filter.every == 1 && selected.run->details->outcome.has_value() &&
                filter.keepsMetric(name) && written.emplace(name, true).second)
                appendMetric(out.text, name, value);
        }
        for (const MetricPtr& metric : selected.metrics) {
            const Series series = filter.range(metric->points);
            std::size_t end = series.size();
            while (end > 0 && !filter.keepsStep(series.step(end - 1)))
                --end;
            if (end > 0 && !written.contains(metric->name))
                appendMetric(out.text, metric->name, series.value(end - 1));
        }
        out.text += '}';
        return true;
    });
}

bool writeDiscoLayout(const Selection& selection, ExportStream& out)
{
    return writeFilePerRun(selection, out, [&](const SelectedRun& selected, const std::string& stem) {
        if (!stem.empty() && !out.beginFile(stem + ".json"))
            return false;
        out.text.append(R"({"parameters": )").append(jsonText(selected.run->config(), JsonDialect::Python));
        appendMetric(out.text, "steps",
                     std::min(selected.run->lastStep.value_or(0),
                              selection.filter.to.value_or(std::numeric_limits<Step>::max())));
        for (const MetricPtr& metric : selected.metrics) {
            const bool clashes = isOneOf(metric->name, {"parameters", "steps", "ministeps"});
            appendJsonText(out.text += ", ", clashes ? metric->name + " (metric)" : metric->name, JsonDialect::Python);
            out.text += ": [";
            const Series series = selection.filter.range(metric->points);
            for (std::size_t i = 0, written = 0; i < series.size(); ++i) {
                if (!selection.filter.keepsStep(series.step(i)))
                    continue;
                appendPythonNumber(out.text += written++ == 0 ? "" : ", ", series.value(i));
                if (!out.passOn())
                    return false;
            }
            out.text += ']';
        }
        out.text += '}';
        return true;
    });
}

} // namespace stepwatch
