#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/record/metrics.h"

#include <memory>

namespace stepwatch {

struct JsonLoggerOptions {
    std::string project;
    std::string name;
    /// Empty means the variable `DISCO_SAVE_PATH`, as it is when the logger is created.
    std::string path = {};
    /// The file is saved at the start of each step that is a multiple of this; 0 saves only on exit.
    Step saveSteps = 1;
    bool storeEvalSamples = false;
    WarningHandler onWarning = {};
};

struct EvalSample {
    std::string text;
    std::vector<std::int64_t> tokenIds;
    double proposalScore = 0;
    double modelScore = 0;
    double targetScore = 0;
};

/// Keeps a whole run in `<path>/<project>/<name>.json`, byte for byte as disco's JSONLogger does. Not thread-safe.
///
/// A file left by an earlier run is kept as `<name>.1.json`, `<name>.2.json` and so on. The file is saved once more
/// when the logger is destroyed. A failed save at a step warns once and is tried again at the next.
class JsonLogger {
public:
    static Result<JsonLogger> create(JsonLoggerOptions options);

    JsonLogger(JsonLogger&&) noexcept;
    JsonLogger& operator=(JsonLogger&&) = delete;
    ~JsonLogger();

    Result<void> setParameters(const Json& parameters) { return set("parameters", parameters); }

    Result<void> set(const std::string& key, const Json& value);

    /// Refuses a name that the file uses for something else.
    Result<void> addMetric(const std::string& name, Number value);
    void addEvalSamples(const std::vector<EvalSample>& samples);

    void beginStep(Step step);
    void beginMinistep(Step ministep);

    Result<void> save();

    const std::string& path() const { return m_path; }

private:
    JsonLogger(JsonLoggerOptions options, std::string path);
    Result<void> keepEarlierFile();

    JsonLoggerOptions m_options;
    std::string m_path;
    std::unique_ptr<Json> m_data;
    bool m_ownsFile = false;
    bool m_failing = false;
};

} // namespace stepwatch
