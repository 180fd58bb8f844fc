#pragma once

#include "stepwatch/model/reading_rules.h"
#include "stepwatch/runs/discover/folder_points.h"
#include "stepwatch/runs/discover/folder_walker.h"
#include "stepwatch/runs/discover/unrecognised_files.h"

#include <functional>
#include <set>

namespace stepwatch {

/// Finds the sources in one folder, and in the subfolders that belong to its run, and keeps them up to date.
class FolderSources {
public:
    struct Entry {
        const Format* format = nullptr;
        std::unique_ptr<Source> source;
        std::string name; ///< The file's name; empty for a source of many files.
        bool due = true;
        bool changed = true;          ///< Whether the last read changed the source's contents.
        double changedAt = -infinity; ///< When the source last changed after loading.
        std::optional<double> missingSince;
        std::uint64_t identity = 0;
        /// Read errors are hidden until this time: a file that appears while watching may be in the middle of its first
        /// write.
        double graceUntil = 0;
        bool excused = false; ///< The source has a read error, but is still within its grace period.
        FolderPoints::Account account = {};

        bool holdsData() const { return format->role != FormatRole::Companion; }
    };

    /// With `onlyFile`, it reads just that file and the configs beside it. `onFolder` is called before each folder is
    /// listed.
    FolderSources(const Storage& storage, std::string folder, std::string onlyFile,
                  std::function<void(const std::string&)> onFolder, std::shared_ptr<const LinePatterns> patterns,
                  std::shared_ptr<const ReadingChoices> choices, bool isBelowRoot,
                  std::unique_ptr<FolderPoints> points);

    const std::string& folder() const { return m_folder; }

    const std::string& onlyFile() const { return m_onlyFile; }

    /// These scan the folder, and return the subfolders that are not part of its run. If `isWanted` rejects the files
    /// found, none is opened.
    std::vector<Subfolder> scanAll(double now, const std::function<bool(std::span<const FolderEntry>)>& isWanted);
    std::vector<Subfolder> scanNames(const std::set<std::string>& names, double now);

    /// Takes the config, the launch and the log's last words from the Hydra job whose output folder is `above`, if this
    /// folder holds a run of that job. Call it after a scan.
    void followHydraFolder(const std::string& above, double now);
    /// This folder if it is the output folder of a Hydra job, or else `above` if the subfolders are still near it.
    std::string hydraFolderForSubfolders(const std::string& above) const;

    std::vector<std::string> takeAbsorbed() { return m_walker.takeAbsorbed(); }

    /// Reads the sources that are due, in parallel while loading.
    ReadReport read(const ReadContext& context);

    /// See FolderPoints::cache.
    FolderCache* cache() const { return m_points->cache(); }

    /// Saves what has been read to the cache, if a save is due. Pass `isFirst` when loading has just ended.
    void keep(bool isFirst);

    /// Identifies the state of all files as they were read; zero if reading them afresh might give different points.
    std::uint64_t exactVersion() const;

    /// The sources, best format first, and in name order within a format.
    const std::vector<std::unique_ptr<Entry>>& entries() const { return m_entries; }

    std::vector<Problem> problems() const;

    /// In natural order of their paths. There are none unless one of them ends badly.
    std::vector<SideLog> sideLogs() const;

    /// The files that have changed recently, after loading. Empty unless one of them holds data.
    std::set<std::string> activeFiles(double now) const;

    /// How many files the last full scan found.
    std::size_t fileCount() const { return m_fileCount; }

private:
    struct UnrecognisedFile {
        FileInfo info;
        double checkedAt = 0;
        std::optional<Problem> problem;
        std::optional<SideLog> log;
        bool isAbove = false; ///< It lies in a Hydra job's folder above this one, and is known by its whole path.
    };

    void markDue(std::span<const FolderEntry> listing);
    void releaseFilesIn(const std::string& formerHelper);
    void admit(FolderWalker::Findings& found, bool complete, double now);
    bool mayOpen(const std::string& name) const;
    void expectUnrecognised(std::span<const FolderEntry> files) const;
    Entry* tryToRecognise(const FolderEntry& file, bool hinted, double now);
    bool joinRotatedPart(const std::string& name);
    std::string wholeNameOf(const std::string& name) const;
    void reconsider(Entry& entry, const ReadContext& context);
    void replaceSource(Entry& entry, Recognised other, const Candidate& file);
    void offerUnrecognised(const Entry& entry);
    /// Gives other readers their turn where one has failed and has no data. Returns whether there are new sources to
    /// read.
    bool replaceFailedReaders(const ReadContext& context);
    void tryLaterFormats(Entry& entry, const ReadContext& context);
    void admitCopiesBeside(const std::string& failedFile);
    void dropMissing(double now);
    void sortEntries();
    void followJobLogsIn(const std::string& folder, double now);
    void followPictures(std::vector<FolderEntry> loose, std::span<const Subfolder> subfolders, bool complete);

    const Storage& m_storage;
    std::string m_folder;
    std::string m_onlyFile;
    std::shared_ptr<const LinePatterns> m_patterns;
    std::shared_ptr<const ReadingChoices> m_choices;
    bool m_isBelowRoot; ///< The folder's parent was opened too, and so may be scanned.
    std::function<void(const std::string&)> m_onFolder;
    FolderWalker m_walker;
    std::unique_ptr<FolderPoints> m_points;
    std::vector<std::unique_ptr<Entry>> m_entries;
    Entry* m_pictures = nullptr; ///< The picture source; null until the folder is a run that may have pictures.
    TextMap<Entry*> m_entryByName;
    TextMap<UnrecognisedFile> m_unrecognised; ///< Files of no known format, which may be recognised once they grow.
    std::size_t m_fileCount = 0;
    double m_lastModified = 0;       ///< The latest time at which a scan has found a file to have been written.
    bool m_hasSeenLastWords = false; ///< In a side log.
    bool m_regrouped = false;
    bool m_loaded = false;
};

} // namespace stepwatch
