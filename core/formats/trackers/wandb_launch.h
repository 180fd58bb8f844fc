#pragma once

#include "stepwatch/model/provenance.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// Collects what produced a W&B launch, from its records and from its `files` folder. Throws protozero's exceptions.
class WandbLaunch {
public:
    void readRun(std::string_view run);
    void readEnvironment(std::string_view environment);
    void readFiles(std::string_view files);
    void readExit(std::string_view exit);
    /// Notes a row's `_timestamp` and `_runtime`.
    void noteRuntime(double time, double runtime);

    bool hasChanged() const { return m_hasChanged; }

    /// Looks into the `files` folder of the launch's `folder`, and stores all that is known in `details`.
    void publish(const Storage& storage, const std::string& folder, RunDetails& details);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_launch, m_runtimeOrigin, m_hasEnvironment, m_hasChanged);
    }

private:
    struct Environment;

    void take(const Environment& environment);
    void readMetadata(const Json& metadata);

    Provenance m_launch;
    /// The time at which W&B's runtime was zero. For a resumed run, that is before the launch's start.
    std::optional<double> m_runtimeOrigin;
    bool m_hasEnvironment = false;
    bool m_hasChanged = false;
};

} // namespace stepwatch
