#pragma once

#include "stepwatch/runs/discover/folder_points.h"
#include "stepwatch/runs/discover/folder_walker.h"

#include <functional>
#include <set>

namespace stepwatch {

/// Finds the sources in one folder, and in the subfolders that belong to its run, and keeps them read.
class FolderSources {
public:
    struct Entry {
        const Format* format = nullptr;
        std::unique_ptr<Source> source;
        std::string name; ///< Empty for a source of many files.
        bool due = true;
        bool changed = true;          ///< In the last read.
        double changedAt = -infinity; ///< While watching.
        std::optional<double> missingSince;
        std::uint64_t identity = 0;
        double graceUntil = 0; ///< A file that appears while watching may be in the middle of its first write.
        bool excused = false;  ///< It has trouble, but within that time.
        FolderPoints::Account account = {};

        bool holdsData() const { return format->role != FormatRole::Companion; }
    };

    /// With `onlyFile`, just that file and the configs beside it. `onFolder` hears of each folder before it is listed.
    FolderSources(const Storage& storage, std::string folder, std::string onlyFile,
                  std::function<void(const std::string&)> onFolder, std::shared_ptr<const LinePatterns> patterns,
                  bool isBelowRoot, std::unique_ptr<FolderPoints> points);

    const std::string& folder() const { return m_folder; }

    const std::string& onlyFile() const { return m_onlyFile; }

    /// These return the subfolders seen that are no part of this folder's run.
    /// If `isWanted` says no to the files that it finds, none is opened.
    std::vector<Subfolder> lookAtEverything(double now,
                                            const std::function<bool(std::span<const FolderEntry>)>& isWanted);
    std::vector<Subfolder> lookAt(const std::set<std::string>& names, double now);

    std::vector<std::string> takeAbsorbed() { return m_walker.takeAbsorbed(); }

    /// Reads the sources that are due, side by side while loading.
    ReadReport read(const ReadContext& context);

    /// See FolderPoints::cache.
    FolderCache* cache() const { return m_points->cache(); }

    /// Lets the cache keep what has been read, if that is due. `isFirst` is for the end of loading.
    void keep(bool isFirst);

    /// Stands for all the files as they were read; zero if the points might differ from those of a new reading.
    std::uint64_t exactVersion() const;

    /// Best first, and each format's in name order.
    const std::vector<std::unique_ptr<Entry>>& entries() const { return m_entries; }

    std::vector<Problem> problems() const;

    /// The files that have changed of late, since loading. Empty unless one of them holds data.
    std::set<std::string> activeFiles(double now) const;

    /// How many files the last full look saw.
    std::size_t fileCount() const { return m_fileCount; }

private:
    struct Stranger {
        FileInfo info;
        double lookedAt = 0;
        std::optional<Problem> problem;
    };

    void markDue(std::span<const FolderEntry> listing);
    void releaseFilesIn(const std::string& formerHelper);
    void admit(FolderWalker::Findings& found, bool complete, double now);
    bool mayOpen(const std::string& name) const;
    void expectStrangers(std::span<const FolderEntry> files) const;
    Entry* tryStranger(const FolderEntry& file, bool hinted, double now);
    bool joinRotatedPart(const std::string& name);
    std::string wholeNameOf(const std::string& name) const;
    void reconsider(Entry& entry, const ReadContext& context);
    void dropMissing(double now);
    void sortEntries();
    void followPictures(std::vector<FolderEntry> loose, std::span<const Subfolder> subfolders, bool complete);

    const Storage& m_storage;
    std::string m_folder;
    std::string m_onlyFile;
    std::shared_ptr<const LinePatterns> m_patterns;
    bool m_isBelowRoot; ///< Then its parent was opened too, and may be looked at.
    std::function<void(const std::string&)> m_onFolder;
    FolderWalker m_walker;
    std::unique_ptr<FolderPoints> m_points;
    std::vector<std::unique_ptr<Entry>> m_entries;
    Entry* m_pictures = nullptr; ///< Null until the folder is a run, and may have some.
    TextMap<Entry*> m_entryByName;
    TextMap<Stranger> m_strangers; ///< Files of no known format, which may yet become one as they grow.
    std::size_t m_fileCount = 0;
    bool m_regrouped = false;
    bool m_loaded = false;
};

} // namespace stepwatch
