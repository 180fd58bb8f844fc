#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch {

/// The status of one connection.
struct LinkStatus {
    enum class State {
        Connecting,
        Connected,
        Silent,   ///< Still open, but the server has stopped answering.
        Retrying, ///< Lost or never made; it is retried after a pause.
        Halted,   ///< Lost or never made, and the user has to act, for instance by signing in.
    };

    std::string origin; ///< Origin::url, and the prefix if there is one.
    std::string name;   ///< The name of the host or the bucket.
    State state = State::Connecting;
    std::string cause = {};
    /// While disconnected: when the data shown was last known to be current, in Unix seconds.
    std::optional<double> asOf = {};
    bool isFromCache = false; ///< Some of the data shown comes from the cache, and was never fetched by this process.

    bool operator==(const LinkStatus&) const = default;
};

/// Describes the status in a few words. `now` is in Unix seconds.
std::string describeLink(const LinkStatus& link, double now);

/// Explains what is wrong with the connection, and what happens next. Empty if nothing is wrong.
std::string explainLink(const LinkStatus& link);

/// Reduces the roots' statuses to one for each connection, whose `asOf` is the oldest among its roots.
std::vector<LinkStatus> linksByOrigin(const std::map<std::string, LinkStatus>& byRoot);

} // namespace stepwatch
