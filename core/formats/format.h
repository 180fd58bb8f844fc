#pragma once

#include "stepwatch/formats/source.h"

namespace stepwatch {

class LinePatterns;

/// A file that may belong to a run. Its bytes are read only as far as a format asks.
class Candidate {
public:
    /// `name` is relative to `folder`, and may lead into a subfolder that belongs to the run.
    Candidate(const Storage& storage, std::string folder, std::string name, bool chosen,
              std::shared_ptr<const LinePatterns> patterns = {});

    const Storage& storage() const { return m_storage; }

    const std::string& folder() const { return m_folder; }

    const std::string& name() const { return m_name; }

    std::string path() const { return joinPath(m_folder, m_name); }

    bool isNested() const { return contains(m_name, "/"); }

    /// The user named this very file, so it need not prove that it is no data set.
    bool chosen() const { return m_chosen; }

    /// What the user has taught about log lines; null for nothing.
    const std::shared_ptr<const LinePatterns>& patterns() const { return m_patterns; }

    /// The first bytes, up to `length`.
    std::string_view bytes(std::size_t length);

    /// The first 64 KiB as text, less leading space and any comments above JSON; empty for a binary file.
    std::string_view text();

    /// Whether `text` is the whole file.
    bool isSmall() { return bytes(textBytes).size() < textBytes; }

    /// Why the bytes could not be read; nothing if they could.
    const std::optional<Error>& error() const { return m_error; }

private:
    static constexpr std::size_t textBytes = 64 * limits::kibibyte;

    const Storage& m_storage;
    std::string m_folder;
    std::string m_name;
    bool m_chosen;
    std::shared_ptr<const LinePatterns> m_patterns;
    std::string m_bytes;
    std::size_t m_asked = 0;
    std::optional<std::string> m_text;
    std::optional<Error> m_error;
};

/// What finding a file of some format says about its folder.
enum class FormatRole {
    Anchor,    ///< The folder is one run, and every other file in it joins that run.
    Loose,     ///< The file is a run, unless the folder has an anchor.
    Archive,   ///< The file holds whole runs, which never join another.
    Summary,   ///< Joins the folder's run if there is just one, and is a run if there is none.
    Companion, ///< Describes the runs beside it, and is never one itself.
};

/// Which source supplies a metric that several hold: the first.
enum class Authority { Journal, Tracker, Table, TrainerState, StepFiles, Console, None };

struct Format {
    std::string_view name; ///< As `--source` takes it.
    FormatRole role = FormatRole::Loose;
    Authority authority = Authority::None;

    /// Returns a source if the file is of this format, and null otherwise.
    std::unique_ptr<Source> (*open)(Candidate& file) = nullptr;

    /// Completes "The step is", where a file does not say more itself.
    std::string_view step = "the one that each value was logged with";

    /// Each file continues the one before it, in name order, as launches of one trainer do.
    bool chained = false;

    /// Whether `subfolder`, a path relative to `folder`, holds this format's files for the run in `folder`.
    bool (*ownsSubfolder)(const Storage& storage, const std::string& folder, std::string_view subfolder) = nullptr;

    /// The same for those that only the rest of `listing` gives away, which are all returned at once.
    std::vector<std::string> (*helperFolders)(const Storage& storage, const std::string& folder,
                                              std::span<const FolderEntry> listing) = nullptr;

    /// For a file in a helper folder that belongs to another run than the folder's: a key that the run's files share.
    std::string_view (*separateRunOf)(std::string_view name) = nullptr;

    /// A value that was given no step is written at step 0.
    bool writesZeroForNoStep = false;

    /// What leads the names of the copies that the same tool writes for other viewers.
    std::string_view copiedUnder = {};

    /// A subfolder of its own in which the tool keeps the run's pictures.
    std::string_view pictureFolder = {};
};

/// Every format, in the order in which they are offered a file.
std::span<const Format> allFormats();

struct Recognised {
    const Format* format = nullptr;
    std::unique_ptr<Source> source;
};

/// A gzipped file is offered as what it holds. A source of a loose file is a JoinedSource.
/// With `wholeName`, the file is an older part of the log of that name.
Recognised recognise(Candidate& file, std::string_view wholeName = {});

/// Source code, weights, images, temporary files and the like, which are not even opened.
bool isNeverMetrics(std::string_view fileName);

/// What a tracker writes about its own workings.
bool isDebugLog(std::string_view folder, std::string_view fileName);

/// `config.json`, `hparams.yaml` and the like.
bool isConfigFileName(std::string_view fileName);

/// Whether a file's name suggests a record of training.
bool isNamedLikeLog(std::string_view fileName);

/// The step in a name such as `step200` or `checkpoint-200`.
std::optional<Step> checkpointStep(std::string_view folderName);

} // namespace stepwatch
