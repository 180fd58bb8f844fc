#include "stepwatch/record/metric_saver.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/schedule.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>

#include <algorithm>

namespace stepwatch {
namespace {

/// The part of Python's `str.format` that makes sense in a file name.
Result<std::string> fillStepName(std::string_view pattern, Step step)
{
    std::string name;
    for (std::string_view rest = pattern; !rest.empty();) {
        if (rest.starts_with("{{") || rest.starts_with("}}") || (rest[0] != '{' && rest[0] != '}')) {
            name += rest[0];
            rest.remove_prefix(rest[0] == '{' || rest[0] == '}' ? 2 : 1);
            continue;
        }
        const std::string_view field = rest.substr(0, rest.find('}'));
        std::string_view width = field;
        const bool known = field.size() < rest.size() && (field == "{step" || skipPrefix(width, "{step:"));
        width = field == "{step" ? "" : width.substr(0, width.size() - (width.ends_with('d') ? 1 : 0));
        if (!known || width.size() > 3 || !std::ranges::all_of(width, isDigit))
            return failure(Error::inOption(
                "step_metrics_fname",
                fmt::format("'{}' may hold only {{step}}, or a padded form such as {{step:06d}}", excerpt(pattern))));
        const std::int64_t digits = parseInteger(width).value_or(0);
        name += width.starts_with('0') ? fmt::format("{:0{}}", step, digits) : fmt::format("{:{}}", step, digits);
        rest.remove_prefix(field.size() + 1);
    }
    return name;
}

} // namespace

MetricSaver::MetricSaver(std::string folder, MetricSaverOptions options)
    : m_folder(std::move(folder)), m_options(std::move(options))
{}

Result<MetricSaver> MetricSaver::create(std::string folder, MetricSaverOptions options)
{
    if (folder.empty())
        return failure(Error::inOption("save_folder", "must not be empty"));
    options.rank = options.rank ? *options.rank : rankFromEnvironment();
    return fillStepName(options.stepFileName, 0)
        .and_then([](const std::string& name) { return checkFileName("step_metrics_fname", name); })
        .and_then([&] { return checkFileName("final_metrics_fname", options.finalFileName); })
        .and_then([&] { return options.policy.validate(); })
        .map([&] { return MetricSaver(std::move(folder), std::move(options)); });
}

Result<void> MetricSaver::log(Step step, const Metrics& metrics)
{
    const CapturePolicy& policy = m_options.policy;
    if (!policy.enabled || m_options.rank != 0 || (m_step && step < *m_step))
        return {};
    for (const auto& [name, value] : metrics) {
        auto place = m_places.find(name);
        if (place == m_places.end()) {
            if (m_places.size() == limits::metricsPerRun)
                continue;
            place = m_places.emplace(name, policy.captures(name) ? std::optional(m_latest.size()) : std::nullopt).first;
            if (place->second)
                m_latest.emplace_back(name, value);
        }
        if (const std::optional<std::size_t> index = place->second)
            m_latest[*index].second = value;
    }
    const std::optional<Step> previous = m_step ? m_step : m_resumedFrom;
    // A step that comes again, with its evaluation say, rewrites its file.
    m_stepIsDue =
        (m_stepIsDue && step == m_step) || isDue(policy.saveInterval, step, previous, m_options.saveOnCrossing) ||
        std::ranges::any_of(policy.fixedSteps, [&](Step fixed) {
            return fixed == step || (m_options.saveOnCrossing && previous && *previous < fixed && fixed < step);
        });
    m_step = step;
    if (!m_stepIsDue)
        return {};
    return fillStepName(m_options.stepFileName, step).and_then([&](const std::string& name) {
        return write(name, step);
    });
}

Result<void> MetricSaver::setPolicy(CapturePolicy policy)
{
    return policy.validate().map([&] {
        m_options.policy = std::move(policy);
        std::erase_if(m_latest, [&](const auto& metric) { return !m_options.policy.captures(metric.first); });
        m_places.clear();
        for (std::size_t i = 0; i < m_latest.size(); ++i)
            m_places.emplace(m_latest[i].first, i);
    });
}

void MetricSaver::reset()
{
    m_latest.clear();
    m_places.clear();
    m_step.reset();
    m_resumedFrom.reset();
}

void MetricSaver::resumeFrom(Step step)
{
    reset();
    m_resumedFrom = step;
}

Result<void> MetricSaver::close()
{
    if (!m_step)
        return {};
    return write(m_options.finalFileName, std::nullopt).map([&] { reset(); });
}

std::optional<Step> MetricSaver::stepOfFile(std::string_view name) const
{
    for (std::string_view rest = name; !rest.empty(); rest.remove_prefix(1)) {
        const auto step = parseInteger(rest.substr(0, rest.find_first_not_of("0123456789")));
        if (step && fillStepName(m_options.stepFileName, *step).value_or("") == name)
            return step;
    }
    return std::nullopt;
}

Result<void> MetricSaver::write(const std::string& name, std::optional<Step> step) const
{
    std::string text = "{";
    for (const auto& [metric, value] : m_latest)
        appendMetric(text, metric, value);
    text += '}';
    return m_write ? m_write(name, text, step) : replaceFileIn(m_folder, name, text);
}

} // namespace stepwatch
