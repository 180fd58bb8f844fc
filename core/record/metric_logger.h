#pragma once

#include "stepwatch/record/sink.h"

#include <iosfwd>
#include <map>
#include <optional>

namespace stepwatch {

/// A number, or a function that will give one: for instance by copying it from a device.
class DeferredNumber {
public:
    template <typename T>
        requires std::is_arithmetic_v<T>
    DeferredNumber(T value) : m_get([value] { return static_cast<double>(value); })
    {}

    template <std::invocable Get>
    DeferredNumber(Get get) : m_get(std::move(get))
    {}

    double get() const { return m_get(); }

private:
    std::function<double()> m_get;
};

struct MetricLoggerOptions {
    /// Used to compute `samples_per_second` for a record that has a `step_time` in seconds.
    double batchSize = 1;
    /// Is put before each name, with a slash, when values are passed to the sink.
    std::string prefix = {};
    /// Holds each record until the next arrives, so that deferred values are ready when they are asked for.
    bool buffer = true;
    Sink* sink = nullptr;
    /// Where lines such as `step: 10 | loss: 3.2 | tokens: 1.5K` go; null prints nothing.
    std::ostream* console = standardOutput();

    static std::ostream* standardOutput();
};

/// Prints a line for each step and forwards its values to a sink, which must outlive it. Not thread-safe.
class MetricLogger {
public:
    using Record = std::map<std::string, DeferredNumber>;

    explicit MetricLogger(MetricLoggerOptions options) : m_options(std::move(options)) {}

    MetricLogger(const MetricLogger&) = delete;
    MetricLogger& operator=(const MetricLogger&) = delete;

    ~MetricLogger() { close(); }

    void log(Step step, Record record);

    /// Prints and forwards the buffered record.
    void close();

private:
    void putOut(Step step, const Record& record) const;

    MetricLoggerOptions m_options;
    std::optional<std::pair<Step, Record>> m_held;
};

} // namespace stepwatch
