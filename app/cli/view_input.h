#pragma once

#include "app/cli/run_input.h"
#include "stepwatch/export/presentation.h"

namespace stepwatch::cli {

/// The options that `plot` and `report` share: which runs, or which workspace, and how they are drawn.
struct ViewInput {
    Request input;
    ViewRequest request;

    void addTo(CLI::App& command);

    struct Loaded {
        Input input;
        std::optional<Presentation> presentation = {}; ///< Nothing if it has failed, and said why.
    };

    /// `smoothing` holds where neither the options nor a workspace give any.
    Loaded load(const Smoothing& smoothing) const;
    /// The same for runs that have been read already. It prints nothing.
    Result<Presentation> present(const LoadedRequest& loaded, const Smoothing& smoothing) const;
};

} // namespace stepwatch::cli
