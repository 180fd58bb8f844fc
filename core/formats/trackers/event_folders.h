#pragma once

#include "stepwatch/formats/format.h"

/// Recognises event files, and the subfolders in which TensorBoard's writers keep parts of one run.
namespace stepwatch {

bool isEventFileName(std::string_view name);

struct EventFileRole {
    enum class Kind {
        Plain,
        Scalars,         ///< One key of `add_scalars`.
        Hyperparameters, ///< `add_hparams`, whose metrics are final values.
        KerasValidation,
    };

    Kind kind = Kind::Plain;
    std::string key = {};

    /// The metric that a tag stands for.
    std::string nameOf(std::string_view tag) const;
};

/// Finds Keras's `train` and `validation` folders, and those of `add_scalars` and `add_hparams`. The last two count
/// only below an event file of the same host and process, so that a sweep of `loss_ce` and `loss_mse` stays two runs.
std::vector<std::string> eventHelperFolders(const Storage& storage, const std::string& folder,
                                            std::span<const FolderEntry> listing);

/// The role of an event file in a helper folder; nullopt if it is a copy that another tool keeps in its own folder.
std::optional<EventFileRole> roleInHelperFolder(Candidate& file);

} // namespace stepwatch
