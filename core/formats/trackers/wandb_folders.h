#pragma once

#include "stepwatch/formats/format.h"

/// W&B makes a folder for each launch, `wandb/[offline-]run-<date>_<time>-<id>`. The launches of one id are one run.
namespace stepwatch {

/// Finds the W&B subfolders that belong to `folder`: a `wandb` folder with a single run id; in a project's `wandb`
/// folder, the launches of resumed ids and a copied `latest-run`; and in a launch, folders that only repeat its record
/// file.
std::vector<std::string> wandbHelperFolders(const Storage& storage, const std::string& folder,
                                            std::span<const FolderEntry> listing);

/// The W&B run id, if `name` is `<launch>/<file>`; otherwise empty.
std::string_view wandbIdOfLaunchFile(std::string_view name);

} // namespace stepwatch
