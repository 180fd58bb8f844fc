#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/engine/loaded_request.h"

namespace stepwatch {

struct Digest;

/// One screen on a run, or on several: whether they are healthy, what went wrong first, and which is ahead. It says
/// what it leaves out, and which command gives that.
struct ShowAnswer {
    /// The `plainText` of `table` has fewer bytes than this, whatever the runs hold.
    static constexpr std::size_t textLimit = 3000;
    /// The same for `json`, written on one line.
    static constexpr std::size_t jsonLimit = 32'000;

    std::shared_ptr<const Digest> digest;

    /// `input` has runs, and its request finds incidents. Waits for files: the end of a log, patches and packages.
    static ShowAnswer of(const LoadedRequest& input);

    /// Has its own `not_loaded`, which names only the first few files.
    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
