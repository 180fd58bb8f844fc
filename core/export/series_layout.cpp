#include "stepwatch/base/json_writer.h"
#include "stepwatch/export/layouts.h"

namespace stepwatch {
namespace {

template <typename AppendCell>
bool writeColumn(std::string_view key, const Series& series, const ExportFilter& filter, ExportStream& out,
                 const AppendCell& appendCell)
{
    out.text.append("\"").append(key).append("\": [");
    const std::size_t counts = key == "value" ? 1 : 0;
    bool first = true;
    for (std::size_t i = 0; i < series.size(); ++i) {
        if (filter.every != 1 && !filter.keepsStep(series.step(i)))
            continue;
        if (!std::exchange(first, false))
            out.text += ',';
        appendCell(i);
        if (!out.passOn(counts))
            return false;
    }
    out.text += ']';
    return true;
}

bool hasAnyTime(const Series& series)
{
    for (std::size_t i = 0; i < series.size(); ++i) {
        if (!std::isnan(series.time(i)))
            return true;
    }
    return false;
}

bool writeColumns(const Series& whole, const ExportFilter& filter, ExportStream& out)
{
    const Series series = filter.range(whole);
    if (!writeColumn("step", series, filter, out, [&](std::size_t i) { appendInteger(out.text, series.step(i)); }))
        return false;
    out.text += ", ";
    if (!writeColumn("value", series, filter, out,
                     [&](std::size_t i) { appendJsonNumber(out.text, series.value(i), JsonDialect::Strict); }))
        return false;
    if (!hasAnyTime(series))
        return true;
    out.text += ", ";
    return writeColumn("time", series, filter, out, [&](std::size_t i) {
        if (std::isfinite(series.time(i)))
            appendPythonNumber(out.text, series.time(i));
        else
            out.text += "null";
    });
}

bool writeMetric(const Metric& metric, const ExportFilter& filter, ExportStream& out)
{
    appendJsonText(out.text, metric.name, JsonDialect::Strict);
    out.text += metric.indexed ? R"(: {"indexed": true, )" : ": {";
    if (!writeColumns(metric.points, filter, out))
        return false;
    if (filter.abandoned) {
        out.text += R"(, "abandoned": [)";
        bool first = true;
        for (const Series& branch : metric.abandoned) {
            if (filter.count(branch) == 0)
                continue;
            out.text += std::exchange(first, false) ? "{" : ", {";
            if (!writeColumns(branch, filter, out))
                return false;
            out.text += '}';
        }
        out.text += ']';
    }
    out.text += '}';
    return true;
}

void writeRunHeading(const Run& run, const ExportFilter& filter, std::string& text)
{
    text += R"({"name": )";
    appendJsonText(text, run.name, JsonDialect::Strict);
    text.append(R"(, "state": ")")
        .append(runStateName(run.state))
        .append("\",\n  \"config\": ")
        .append(jsonText(run.config(), JsonDialect::Strict));
    text += ",\n  \"final\": {";
    for (const auto& [name, value] : run.details->finalValues) {
        if (!filter.keepsMetric(name))
            continue;
        text += text.ends_with('{') ? "" : ", ";
        appendJsonText(text, name, JsonDialect::Strict);
        appendJsonNumber(text += ": ", value, JsonDialect::Strict);
    }
    text += "},\n  \"metrics\": {";
}

} // namespace

bool writeSeriesLayout(const Selection& selection, ExportStream& out)
{
    out.text += R"({"format": "stepwatch.export", "version": 1, "runs": [)";
    for (const SelectedRun& selected : selection.runs) {
        out.text += &selected == selection.runs.data() ? "\n " : ",\n ";
        writeRunHeading(*selected.run, selection.filter, out.text);
        for (const MetricPtr& metric : selected.metrics) {
            out.text += &metric == selected.metrics.data() ? "\n   " : ",\n   ";
            if (!writeMetric(*metric, selection.filter, out))
                return false;
        }
        out.text += "}}";
    }
    out.text += "]}\n";
    return true;
}

} // namespace stepwatch
