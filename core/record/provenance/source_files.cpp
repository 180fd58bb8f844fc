#include "stepwatch/record/provenance/source_files.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {
namespace {

bool suggestsConfig(std::string_view lowerCasePath)
{
    return containsAny(lowerCasePath, {"conf", "cfg", "setting", "param", "recipe", "sweep", "deepspeed", "zero"});
}

} // namespace

SourceKind sourceKindOf(std::string_view path)
{
    const std::string extension = extensionOf(path);
    const std::string name = lowerCase(fileNameOf(path));
    if (isOneOf(extension, {"py", "pyi", "pyx", "pxd", "c",     "cc",    "cpp", "cxx", "h",  "hh",   "hpp",
                            "cu", "cuh", "hip", "cl",  "metal", "rs",    "go",  "jl",  "r",  "lua",  "java",
                            "js", "ts",  "f90", "m",   "swift", "scala", "kt",  "bzl", "rb", "mojo", "proto"}))
        return SourceKind::Program;
    if (isOneOf(extension, {"sh", "bash", "zsh", "slurm", "sbatch", "pbs", "lsf", "sub", "mk", "cmake"}) ||
        isOneOf(name, {"makefile", "justfile", "snakefile", "cmakelists.txt"}) || name.starts_with("dockerfile"))
        return SourceKind::Script;
    if (isOneOf(extension, {"yaml", "yml", "toml", "ini", "cfg", "conf", "gin", "jsonnet", "jinja", "j2"}) ||
        (extension == "json" && suggestsConfig(lowerCase(path))) ||
        (extension == "txt" && name.starts_with("requirements")))
        return SourceKind::Config;
    return SourceKind::None;
}

bool holdsCredentials(std::string_view path)
{
    const std::string name = lowerCase(fileNameOf(path));
    const std::string_view stem = std::string_view(name).substr(0, name.find('.', 1));
    if (containsAny("/" + lowerCase(path), {"/.ssh/", "/.aws/", "/.kube/", "/.gnupg/", "/.docker/", "/.env/", "/.envs/",
                                            "/secrets/", "/.secrets/", "/credentials/"}) ||
        name.starts_with(".env") || isOneOf(stem, {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}) ||
        isOneOf(name,
                {".netrc", "_netrc", ".pypirc", ".npmrc", ".pgpass", ".htpasswd", ".s3cfg", ".boto", ".flaskenv",
                 "rclone.conf", "kaggle.json", "kubeconfig", "clearml.conf", ".comet.config", ".databrickscfg"}) ||
        isOneOf(extensionOf(name), {"env", "pem", "key", "p12", "pfx", "jks", "keystore", "ppk", "gpg", "tfvars"}))
        return true;
    // A program with such a word in a longer name handles secrets, and does not list them.
    if (sourceKindOf(path) == SourceKind::Program)
        return name.ends_with(".py") && isOneOf(stem, {"secret", "secrets", "credentials", "creds", "api_keys"});
    return containsAny(name, {"secret", "credential", "password", "api_key", "apikey", "api-key", "service_account",
                              "service-account", ".env."}) ||
           isOneOf(stem, {"token", ".token", "creds", "keys"}) || stem.ends_with("_token") || stem.ends_with("_key");
}

UntrackedSources::UntrackedSources(std::string repository, std::string script)
    : m_repository(std::move(repository)), m_script(std::move(script))
{}

UntrackedSources::Contents UntrackedSources::contentsOf(std::string_view folder)
{
    const auto [known, isNew] = m_folders.try_emplace(std::string(folder), Contents::Ordinary);
    if (!isNew)
        return known->second;
    for (const FolderEntry& entry :
         Storage::local().listNames(joinPath(m_repository, folder)).value_or(std::vector<FolderEntry>())) {
        if (isOneOf(entry.name, {".stepwatch", ".hydra", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"}) ||
            entry.name.starts_with("events.out.tfevents."))
            return known->second = Contents::Outputs;
        if (isOneOf(extensionOf(entry.name), {"safetensors", "ckpt", "pt", "pth", "distcp", "gguf"}))
            known->second = Contents::Weights;
    }
    return known->second;
}

bool UntrackedSources::includes(std::string_view path)
{
    if (path == m_script)
        return true;
    const SourceKind kind = sourceKindOf(path);
    if (kind == SourceKind::None)
        return false;
    bool isAmongData = false;
    bool isAmongConfigs = false;
    for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
        // A folder that holds the main script holds code, whatever else is written there.
        if (m_script.starts_with(path.substr(0, end + 1)))
            continue;
        const std::string name = lowerCase(fileNameOf(path.substr(0, end)));
        const Contents contents = contentsOf(path.substr(0, end));
        isAmongConfigs = isAmongConfigs || name.starts_with("conf") || name.starts_with("cfg");
        if (contents == Contents::Outputs ||
            (!isAmongConfigs && isOneOf(name, {"wandb", "outputs", "multirun", "mlruns", "lightning_logs"})))
            return false;
        const bool isNamedAsData =
            isOneOf(name, {"data", "datasets", "runs", "logs", "results", "output", "out", "cache", "artifacts"}) ||
            name.starts_with("checkpoint") || name.starts_with("ckpt");
        isAmongData = isAmongData || contents == Contents::Weights || (isNamedAsData && !isAmongConfigs);
    }
    return kind != SourceKind::Config || !isAmongData;
}

} // namespace stepwatch
