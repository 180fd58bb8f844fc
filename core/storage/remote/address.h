#pragma once

#include "stepwatch/base/result.h"

#include <optional>
#include <string_view>

namespace stepwatch {

/// The far end of one connection: a host, a bucket or an rclone remote.
struct Origin {
    enum class Kind { Ssh, S3, Gcs, Rclone };

    Kind kind = Kind::Ssh;
    std::string name; ///< The host, the bucket or the remote. It never starts with a dash.
    std::string user = {};
    std::optional<int> port = {};
    std::string prefix = {}; ///< The folder of a bucket that is served, such as `/team/runs`. Empty for all of it.

    bool isBucket() const { return kind != Kind::Ssh; }

    /// The prefix of every path at this origin, as in `ssh://me@cluster:22`.
    std::string url() const;

    /// Converts a path that starts with `url()` to the form that the server expects.
    std::string pathOnServer(std::string_view path) const;
};

/// A path on another machine, in canonical form.
struct Address {
    Origin origin;
    std::string path; ///< Starts with a slash, and with `/~` for the home folder. No `.`, and no final slash.

    std::string url() const { return origin.url() + (origin.isBucket() && path == "/" ? "" : path); }

    /// Parses a URL or `HOST:PATH`.
    static Result<Address> parse(std::string_view text);
};

/// Whether it starts with a scheme and `://`, known or not.
bool isUrl(std::string_view text);

/// Whether it has a colon before any slash, as `HOST:PATH` has.
bool mayNameHost(std::string_view text);

} // namespace stepwatch
