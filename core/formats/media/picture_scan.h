#pragma once

#include "stepwatch/formats/media/media_table.h"
#include "stepwatch/formats/media/picture_names.h"
#include "stepwatch/storage/storage.h"

#include <map>

namespace stepwatch {

/// Keeps track of the numbered pictures below one run's folder. Only a folder that has changed is listed again.
class PictureScan {
public:
    using FolderHandler = std::function<void(const std::string& subfolder)>;

    /// `onFolder` is called with each subfolder before it is listed.
    PictureScan(const Storage& storage, std::string folder, FolderHandler onFolder = {})
        : m_storage(storage), m_folder(std::move(folder)), m_onFolder(std::move(onFolder))
    {}

    /// Keeps only the subfolders that may hold pictures of training.
    static std::vector<std::string> worthScanning(std::vector<std::string> subfolders);

    /// Scans `subfolders` and a few levels below, but does not enter another run. Returns whether anything changed.
    bool scan(const std::vector<std::string>& subfolders);

    /// Sets the pictures in the run's folder itself, which the caller lists anyway. Returns whether they have changed.
    bool setLoosePictures(std::vector<std::string> names);

    void addTo(MediaTable& media) const;

private:
    struct Picture {
        PictureName name;
        std::shared_ptr<const MediaPlace> place;
    };

    struct Listing {
        std::uint64_t version = 0;
        std::vector<std::string> files = {};
        std::vector<Picture> pictures = {};
        std::vector<std::string> subfolders = {};
        bool isAnotherRun = false;
    };

    bool setFiles(Listing& listing, std::vector<std::string> files) const;
    bool refresh(const std::string& subfolder, Listing& listing) const;

    const Storage& m_storage;
    std::string m_folder;
    FolderHandler m_onFolder;
    Listing m_loose;
    std::map<std::string, Listing> m_listings;
    std::size_t m_foldersLeftOut = 0;
};

} // namespace stepwatch
