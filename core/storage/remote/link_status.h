#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch {

/// How things stand with one connection.
struct LinkStatus {
    enum class State {
        Connecting,
        Connected,
        Silent,   ///< Still open, but it has stopped answering.
        Retrying, ///< Lost or never made. It is tried again after a pause.
        Halted,   ///< The same, but only a person can help: by signing in, say.
    };

    std::string origin; ///< Origin::url, and the prefix if there is one.
    std::string name;   ///< Of the host or the bucket.
    State state = State::Connecting;
    std::string cause = {};
    /// While not connected: when what is on show was last known to be current, in Unix seconds.
    std::optional<double> asOf = {};
    bool isFromCache = false; ///< Some of it was never fetched by this process.

    bool operator==(const LinkStatus&) const = default;
};

/// A few words. `now` is in Unix seconds.
std::string describeLink(const LinkStatus& link, double now);

/// What is wrong, and what happens next. Empty if nothing is.
std::string explainLink(const LinkStatus& link);

/// One for each connection, as old as the oldest of its roots.
std::vector<LinkStatus> linksByOrigin(const std::map<std::string, LinkStatus>& byRoot);

} // namespace stepwatch
