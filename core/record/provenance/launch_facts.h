#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stepwatch {

/// The environment variable through which a process tells the recorders below it of their launch. It holds `off`, or a
/// JSON object with any of `started`, `command`, `cwd`, `script`, `python`, `python_path`, `code_time` and
/// `code_folders`, which replace the recorder's own LaunchFacts.
constexpr const char* provenanceVariable = "STEPWATCH_PROVENANCE";

/// What is known of a launch without looking at any file. The rest of its provenance is collected from these facts.
/// Give the same facts to a recorder that replaces a dead one.
struct LaunchFacts {
    double started = 0; ///< In Unix seconds.
    std::vector<std::string> command;
    std::string cwd;
    std::string host;
    std::string slurmJob;

    /// The command that runs beside this recorder. Unless a Python client gives the next three, they are found from it.
    std::vector<std::string> program = {};
    std::string script;
    std::string python; ///< The version.
    std::vector<std::string> pythonPath;

    /// Launches with equal `codeTime` ran the same code. If one of them has left it in this recorder's folder or in one
    /// of `codeFolders`, it is taken from there, and git is not run.
    double codeTime = 0;
    std::vector<std::string> codeFolders;

    /// The facts of `command`, which starts now in the working folder, with those of `provenanceVariable` laid over
    /// them. Returns nullopt if that variable turns provenance off.
    static std::optional<LaunchFacts> startingNow(std::vector<std::string> command);

    /// The value of `provenanceVariable` that gives every recorder below this process the same command, start and code.
    /// `folder` is where a recorder with these facts records.
    std::string forChildren(const std::string& folder) const;

    /// `command` with its secrets redacted, and cut to its bound. The last word of a command that was cut is `...`.
    std::vector<std::string> safeCommand() const;
};

} // namespace stepwatch
