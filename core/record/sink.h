#pragma once

#include "stepwatch/base/types.h"
#include "stepwatch/record/metrics.h"

namespace stepwatch {

/// Where metrics go, in the shape of a W&B run. The base class does nothing, and so stands in for a tracker that is
/// switched off.
class Sink {
public:
    Sink();
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    virtual ~Sink() = default;

    /// The local time of creation, as in `20260105_100000`, with a suffix that tells two in one second apart.
    const std::string& id() const { return m_id; }

    virtual void log(const Metrics& /*metrics*/, Step /*step*/) {}

    virtual void logArtifact(const std::string& /*path*/) {}

    virtual void logModel(const std::string& /*path*/) {}

    virtual void finish() {}

    virtual bool hasConfig() const { return false; }

    virtual void setConfig(const Json& /*config*/) {}

private:
    std::string m_id;
};

} // namespace stepwatch
