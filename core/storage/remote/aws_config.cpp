#include "stepwatch/storage/remote/aws_config.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/environment.h"
#include "stepwatch/storage/storage.h"

#include <map>

namespace stepwatch {
namespace {

/// A setting that is indented below `s3 =` has the key `s3.endpoint_url`.
using AwsSettings = std::map<std::string, std::string>;
/// Sections, keyed by the words in their brackets, such as `profile a`, with single spaces and no quotes.
using AwsSections = std::map<std::string, AwsSettings>;

std::string firstVariableSet(std::initializer_list<const char*> names, const std::string& otherwise = {})
{
    for (const char* const name : names) {
        if (std::string value = environmentVariable(name); !value.empty())
            return value;
    }
    return otherwise;
}

std::string unquotedAwsText(std::string_view text)
{
    text = trimmed(text);
    const bool isQuoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return std::string(isQuoted ? text.substr(1, text.size() - 2) : text);
}

/// A missing file has no sections.
Result<AwsSections> readAwsFile(std::string path)
{
    if (path.starts_with("~/"))
        path.replace(0, 1, environmentVariable("HOME"));
    const Result<FileBytes> file = readWholeFile(Storage::local(), path, limits::yamlBytes);
    if (!file)
        return failure(path + ": " + file.error().message);
    AwsSections sections;
    std::string section;
    std::string parent;
    std::size_t parentIndent = 0;
    for (std::string_view line : split(file->bytes, '\n')) {
        const std::size_t indent = line.find_first_not_of(" \t");
        for (const char* const comment : {" #", " ;", "\t#", "\t;"})
            line = line.substr(0, line.find(comment));
        line = trimmed(line);
        if (line.starts_with('[')) {
            const std::string_view words = trimmed(line.substr(1, line.find(']') - 1));
            const std::size_t gap = std::min(words.find_first_of(" \t"), words.size());
            section = std::string(words.substr(0, gap)) + (gap < words.size() ? " " : "") +
                      unquotedAwsText(words.substr(gap));
            sections.try_emplace(section);
            parent.clear();
        } else if (const std::size_t sign = line.find_first_of("=:");
                   sign != std::string_view::npos && line[0] != '#' && line[0] != ';') {
            const std::string key = lowerCase(trimmed(line.substr(0, sign)));
            const std::string value = unquotedAwsText(line.substr(sign + 1));
            if (parent.empty() || indent <= parentIndent) {
                sections[section][key] = value;
                parent = value.empty() ? key + "." : "";
                parentIndent = indent;
            } else {
                sections[section][parent + key] = value;
            }
        }
    }
    return sections;
}

} // namespace

Result<std::string> configuredS3Endpoint()
{
    if (std::string endpoint = firstVariableSet({"RCLONE_S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
        !endpoint.empty())
        return endpoint;
    const std::string configPath = firstVariableSet({"AWS_CONFIG_FILE"}, "~/.aws/config");
    Result<AwsSections> config = readAwsFile(configPath);
    Result<AwsSections> credentials = readAwsFile(
        firstVariableSet({"RCLONE_S3_SHARED_CREDENTIALS_FILE", "AWS_SHARED_CREDENTIALS_FILE"}, "~/.aws/credentials"));
    if (!config || !credentials)
        return failure(config ? credentials.error() : config.error());
    const std::string name = firstVariableSet({"RCLONE_S3_PROFILE", "AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
    if (name != "default" && !credentials->contains(name) && !config->contains("profile " + name))
        return failure(configPath + " has no [profile " + excerpt(name) + "]");
    // Of two settings with one key, the one that is merged first stays.
    AwsSettings profile = (*credentials)[name];
    profile.merge((*config)["profile " + name]);
    if (name == "default")
        profile.merge((*config)[name]);
    if (lowerCase(firstVariableSet({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"},
                                   profile["ignore_configured_endpoint_urls"])) == "true")
        return std::string();
    const std::string services = "services " + profile["services"];
    if (!profile["services"].empty() && !config->contains(services))
        return failure(configPath + " has no [" + excerpt(services) + "], which the profile " + excerpt(name) +
                       " names");
    for (const std::string& endpoint : {(*config)[services]["s3.endpoint_url"], profile["s3.endpoint_url"]}) {
        if (!endpoint.empty())
            return endpoint;
    }
    return profile["endpoint_url"];
}

} // namespace stepwatch
