#pragma once

#include <QTemporaryDir>

#include <string>
#include <string_view>

namespace stepwatch::testing {

/// A folder that is removed with the object. Names are relative to it, and missing folders are created.
class ScratchFolder {
public:
    std::string path(std::string_view name = {}) const;

    /// In place, as most trainers write.
    void write(std::string_view name, std::string_view bytes) const;
    void append(std::string_view name, std::string_view bytes) const;

    /// A link that belongs to the user nobody. Only root can make one; returns whether it has.
    bool linkAsAnotherUser(std::string_view name, std::string_view target) const;

    /// Empty if the file is missing.
    std::string read(std::string_view name) const;
    bool has(std::string_view name) const;

private:
    QTemporaryDir m_folder;
};

struct CommandResult {
    int status = -1;
    std::string output;
    std::string errors;
};

/// Runs a program to its end. The built command is `STEPWATCH_BIN_DIR "/stepwatch"`.
CommandResult runCommand(const std::string& program, const std::vector<std::string>& arguments,
                         std::string_view input = {});

} // namespace stepwatch::testing
