#include "stepwatch/storage/location.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/confinement.h"
#include "stepwatch/storage/remote/remote_storage.h"
#include "stepwatch/storage/remote_view.h"

namespace stepwatch {
namespace {

/// The storage of a malformed or forbidden address, on which every call fails.
class Nowhere : public Storage {
public:
    explicit Nowhere(Error why) : m_why(std::move(why)) {}

    Result<std::vector<FolderEntry>> list(const std::string&, const NameTest&) const override { return failure(m_why); }

    Result<FileInfo> stat(const std::string&) const override { return failure(m_why); }

    Result<BytesRead> read(const std::string&, std::uint64_t, std::span<char>) const override { return failure(m_why); }

    std::string resolve(const std::string& path) const override { return path; }

private:
    Error m_why;
};

bool namesRemote(std::string_view text)
{
    // Only the first part of the path need exist, since a command may be about to create the rest.
    const std::string firstPart(text.substr(0, text.find('/')));
    return isUrl(text) ||
           (mayNameHost(text) && Storage::local().stat(firstPart).value_or(FileInfo{}).kind == FileKind::Missing);
}

} // namespace

Location Location::named(std::string_view text)
{
    static const std::shared_ptr<Storage> disk(&Storage::local(), [](const Storage* /*neverDestroyed*/) {});
    const auto remote = [](const Address& address) {
        return confined({std::make_shared<RemoteStorage>(address), address.url()});
    };
    const Result<Location> place =
        namesRemote(text) ? Address::parse(text).and_then(remote) : confined({disk, absolutePath(text)});
    return place ? *place : Location(std::make_shared<Nowhere>(place.error()), std::string(text));
}

std::shared_ptr<const Storage> Location::forOneOffReads() const
{
    if (std::shared_ptr<RemoteView> view = m_storage->viewForReading(m_path, false))
        return view;
    return m_storage;
}

Result<void> Location::check(std::string_view text)
{
    if (!namesRemote(text))
        return {};
    return Address::parse(text).map([](const Address&) {}).map_error([&](const Error& error) {
        return Error{excerpt(text) + ": " + error.message};
    });
}

} // namespace stepwatch
