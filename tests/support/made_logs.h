#pragma once

#include "stepwatch/model/run.h"
#include "tests/support/media_files.h"

#include <fmt/format.h>

#include <random>

namespace stepwatch::testing {

/// Every point, with its time, and the outline.
inline std::string describeInFull(std::span<const MetricPtr> metrics)
{
    std::string text;
    for (const MetricPtr& metric : metrics) {
        const MetricOutline& outline = metric->outline;
        text += fmt::format("\n{} {} {} {} {} {} {}:", metric->name, metric->indexed, outline.count, outline.min,
                            outline.max, outline.last, outline.stepsEver.last);
        std::vector<Series> branches = metric->abandoned;
        branches.push_back(metric->points);
        for (const Series& branch : branches) {
            for (std::size_t i = 0; i < branch.size(); ++i)
                text += fmt::format(" {}={}@{}", branch.step(i), branch.value(i), branch.time(i));
            text += ";";
        }
    }
    return text;
}

/// Writes a training's log in one of several formats, with the usual irregularities at random.
class MadeLog {
public:
    enum class Kind { JsonLines, Csv, Journal, Events, Console };

    MadeLog(Kind kind, unsigned seed) : m_kind(kind), m_random(seed), m_lineEnd(seed % 3 == 0 ? "\r\n" : "\n") {}

    std::string name() const
    {
        return std::array{"log.jsonl", "log.csv", ".stepwatch/launch-1.jsonl", "events.out.tfevents.1.host",
                          "train.log"}
            .at(static_cast<std::size_t>(m_kind));
    }

    std::string start() const
    {
        return m_kind == Kind::Csv ? "step,epoch,timestamp,loss,lr,val_loss" + m_lineEnd
               : m_kind == Kind::Journal
                   ? "{\"format\": \"stepwatch.journal\", \"version\": 1, \"config\": {\"a\": 1}}\n"
               : m_kind == Kind::Events ? tfevents::opening()
                                        : "";
    }

    std::string rows(std::size_t count)
    {
        std::string text;
        for (std::size_t i = 0; i < count; ++i) {
            const auto chance = m_random() % 400;
            m_step = chance == 0 ? m_step / 2 : chance == 1 ? m_step : m_step + 1 + (chance == 2 ? 7 : 0);
            m_epoch += chance == 3 || chance == 4 ? 1 : 0;
            m_time += 0.5;
            const double loss = chance == 5   ? notANumber
                                : chance == 6 ? 90
                                              : 1 + static_cast<double>(m_random() % 1000) / 1024;
            text += chance == 7 ? oddity() : chance >= 8 && chance < 14 ? validation() : training(loss);
        }
        return text;
    }

private:
    std::string training(double value) const
    {
        const std::string loss = std::isnan(value) ? "NaN" : fmt::format("{}", value);
        const double rate = static_cast<double>(m_step) * 1e-7;
        switch (m_kind) {
        case Kind::JsonLines:
            return fmt::format(
                R"({{"step": {}, "epoch": {}, "time": {}, "train": {{"loss": {}}}, "lr": {}, "mode": "train"}}{})",
                m_step, m_epoch, m_time, loss, rate, m_lineEnd);
        case Kind::Csv:
            return fmt::format("{},{},{},{},{},{}", m_step, m_epoch, 1000 * m_time, loss, rate, m_lineEnd);
        case Kind::Journal:
            return fmt::format("{{\"step\": {}, \"time\": {}, \"metrics\": {{\"loss\": {}, \"lr\": {}}}}}\n", m_step,
                               m_time, loss, rate);
        case Kind::Events:
            return tfevents::scalarAt(m_time, m_step, "loss", static_cast<float>(value)) +
                   tfevents::scalarAt(m_time, m_step, "lr", static_cast<float>(rate));
        default:
            return fmt::format("step: {} | loss: {} | lr: {}\n", m_step, loss, rate);
        }
    }

    std::string validation() const
    {
        switch (m_kind) {
        case Kind::JsonLines:
            return fmt::format(R"({{"epoch": {}, "val_loss": 2.5}}{})", m_epoch, m_lineEnd);
        case Kind::Csv:
            return fmt::format("{},{},,,,2.5{}", m_step, m_epoch, m_lineEnd);
        case Kind::Journal:
            return fmt::format(
                "{{\"event\": \"media\", \"step\": {}, \"name\": \"say\", \"kind\": \"text\", \"text\": \"a\"}}\n",
                m_step);
        case Kind::Events:
            return tfevents::value(m_step, "picture", tfevents::oldImage("GIF89a"));
        default:
            return fmt::format("eval step: {} | val_loss: 2.5\n", m_step);
        }
    }

    std::string oddity() const
    {
        return m_kind == Kind::Journal ? "{\"event\": \"policy\", \"step\": 3, \"policy\": {\"save_interval\": 5}}\n"
                                       : "1,2,3,4,5,6,7,8 {torn" + m_lineEnd;
    }

    Kind m_kind;
    std::mt19937 m_random;
    std::string m_lineEnd;
    Step m_step = 0;
    int m_epoch = 0;
    double m_time = 1.8e9;
};

} // namespace stepwatch::testing
