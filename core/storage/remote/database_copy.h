#pragma once

#include "stepwatch/storage/storage.h"

#include <array>

namespace stepwatch {

/// The first bytes of a SQLite file, of its write-ahead log and of its rollback journal, as the server has them now.
using DatabaseMarks = std::array<FileBytes, 3>;

std::array<FileRange, 3> rangesOfMarks(const std::string& database);

/// Whether a copy of the file and then of its log, made between reading `before` and `after`, holds whole transactions.
bool copyIsConsistent(const DatabaseMarks& before, const DatabaseMarks& after);

/// Copies the file and then its log into a private temporary folder, which is in memory if the disk has no room.
Result<LocalDatabase> copyDatabase(const Storage& storage, const std::string& database);

} // namespace stepwatch
