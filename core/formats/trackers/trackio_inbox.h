#pragma once

#include "stepwatch/formats/format.h"

/// On a network file system Trackio writes no database. Each process writes a fragment every half second, as
/// `inbox/<writer>/NNNNNNNN.jsonl`. Trackio's dashboard moves the fragments into the database when it runs.
namespace stepwatch {

/// If `file` is a fragment, returns one source for all the fragments that belong to its folder; otherwise null.
std::unique_ptr<Source> openTrackioInbox(Candidate& file);

/// Whether `subfolder` of `folder` is the inbox, or a writer's folder in it.
bool isTrackioInboxFolder(const Storage& storage, const std::string& folder, std::string_view subfolder);

} // namespace stepwatch
