#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"

/// Judges one key and one value. Only secrets.cpp, which finds them in texts and configs, includes this.
namespace stepwatch::secret_rules {

/// What a key's name says of its value.
enum class Secrecy {
    None,
    IfRandom,   ///< `together_key` is a secret and `label_key` is not; only the value tells.
    Credential, ///< A token or a key, unless the value is its path.
    Password,   ///< May be any text or number.
};

constexpr std::size_t longestKey = 128;

inline bool isAlphanumeric(char c)
{
    return isLetter(c) || isDigit(c);
}

inline bool isUpper(char c)
{
    return c >= 'A' && c <= 'Z';
}

inline bool isTokenCharacter(char c)
{
    return isAlphanumeric(c) || c == '_' || c == '-';
}

template <typename Test>
std::string_view leading(std::string_view text, const Test& test)
{
    return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, test) - text.begin()));
}

/// Splits a key into lower-case words without numbers: `hubToken2` is `hub`, `token`.
inline std::vector<std::string> wordsOfKey(std::string_view key)
{
    std::vector<std::string> words;
    for (std::size_t i = 0; i < key.size(); ++i) {
        if (!isLetter(key[i]))
            continue;
        if (i == 0 || !isLetter(key[i - 1]) || (isUpper(key[i]) && !isUpper(key[i - 1])))
            words.emplace_back();
        words.back() += static_cast<char>(key[i] | ' ');
    }
    return words;
}

inline bool namesService(std::string_view word)
{
    return isOneOf(word, {"api",      "access",  "auth",    "oauth",  "bearer",      "secret", "private",
                          "hub",      "hf",      "wandb",   "comet",  "huggingface", "github", "gitlab",
                          "git",      "slack",   "discord", "openai", "anthropic",   "aws",    "azure",
                          "telegram", "neptune", "mlflow",  "beaker", "databricks",  "kaggle", "account",
                          "security", "refresh", "license", "ssh",    "encryption",  "bot",    "signing",
                          "tracking", "swanlab", "clearml", "vault",  "subscription"});
}

inline Secrecy secrecyOf(std::string_view key)
{
    std::vector<std::string> words = wordsOfKey(key.substr(key.size() - std::min(key.size(), longestKey)));
    while (words.size() > 1 && isOneOf(words.back(), {"value", "str", "string", "read", "write"}))
        words.pop_back();
    if (words.empty())
        return Secrecy::None;
    const std::string& last = words.back();
    const std::string_view before = words.size() > 1 ? std::string_view(words[words.size() - 2]) : "";
    if (last.ends_with("password") || isOneOf(last, {"passwords", "passwd", "passphrase"}) || key == "pwd" ||
        (isOneOf(last, {"pass", "pwd", "pw"}) &&
         isOneOf(before, {"db", "database", "mysql", "mongo", "redis", "smtp", "mail", "email", "ftp", "ssh", "proxy",
                          "user", "admin", "login", "auth"})))
        return Secrecy::Password;
    if (isOneOf(last, {"secret", "secrets", "credential", "credentials", "authorization", "cookie", "apikey",
                       "accesskey", "secretkey", "privatekey", "apitoken", "authtoken", "accesstoken", "hftoken"}) ||
        (isOneOf(last, {"key", "token"}) && namesService(before)) ||
        (isOneOf(last, {"keys", "tokens"}) && isOneOf(before, {"api", "access", "auth", "secret"})))
        return Secrecy::Credential;
    const bool mayBeKey = last == "key" && !isOneOf(before, {"cache", "hash", "run", "data", "experiment", "public"});
    return mayBeKey || isOneOf(last, {"token", "auth", "pat", "sig"}) || key.ends_with("-Signature") ? Secrecy::IfRandom
                                                                                                     : Secrecy::None;
}

/// For a flag's name without its dashes. On a command line, `token` is never a word of a text.
inline Secrecy secrecyOfFlag(std::string_view name)
{
    return name == "token" ? Secrecy::Credential : secrecyOf(name);
}

inline std::size_t longestAlphanumericRun(std::string_view text)
{
    std::size_t longest = 0;
    std::size_t run = 0;
    for (const char c : text) {
        run = isAlphanumeric(c) ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    return longest;
}

inline bool looksRandom(std::string_view value)
{
    const auto fits = [](char c) { return isTokenCharacter(c) || contains("+/=%.:", {&c, 1}); };
    return value.size() >= 16 && longestAlphanumericRun(value) >= 12 && std::ranges::all_of(value, fits) &&
           std::ranges::any_of(value, isDigit) && std::ranges::any_of(value, isLetter) && !parseDouble(value);
}

/// Whether `text` has `length` letters and digits in a row, with some of each. Names such as `layer.0.intermediate` do
/// not.
inline bool hasMixedRun(std::string_view text, std::size_t length)
{
    while (!text.empty()) {
        const std::string_view run = leading(text, isAlphanumeric);
        if (run.size() >= length && std::ranges::any_of(run, isDigit) && std::ranges::any_of(run, isLetter))
            return true;
        text.remove_prefix(std::min(text.size(), run.size() + 1));
    }
    return false;
}

/// Whether a value in a source file is a variable, a variable's name, a flag or a slot of a format. `mayExpand` says
/// that a shell may read it.
inline bool refersToValue(std::string_view value, bool mayExpand)
{
    const auto isOfConstant = [](char c) { return isUpper(c) || c == '_'; };
    return (mayExpand && value.starts_with('$') && std::ranges::all_of(value.substr(1), isTokenCharacter)) ||
           (contains(value, "_") && std::ranges::all_of(value, isOfConstant)) || value.starts_with('`') ||
           value.starts_with("%(") || value.starts_with("--") ||
           (value.size() == 2 && contains("-%", value.substr(0, 1))) ||
           (value.starts_with('{') && !hasMixedRun(value, 12));
}

/// Whether `value` only stands for a secret, or for the lack of one: `${oc.env:HF_TOKEN}`, `<HUB_TOKEN>`, `None`.
inline bool isPlaceholder(std::string_view value)
{
    const auto isOfVariable = [](char c) { return isUpper(c) || isDigit(c) || c == '_'; };
    // OmegaConf takes a default after the variable's name, and that may be the secret itself.
    if (const std::size_t comma = value.find(','); value.starts_with("${oc.env:") && value.ends_with('}') &&
                                                   comma != std::string_view::npos && value.size() > comma + 4)
        return isOneOf(trimmed(value.substr(comma + 1)), {"null}", "None}", "''}", "\"\"}"});
    return value.size() < 2 || value == redactionMark || value.starts_with("${") || value.starts_with("$(") ||
           (value.starts_with('$') && std::ranges::all_of(value.substr(1), isOfVariable)) ||
           (value.starts_with('<') && value.ends_with('>')) ||
           (value.starts_with('{') && value.ends_with('}') && !contains(value, ":")) ||
           value.find_first_not_of("*?") == std::string_view::npos ||
           isOneOf(lowerCase(value), {"none", "null", "true", "false", "empty", "yes", "no", "auto", "n/a", "[]"});
}

/// A number, perhaps with a unit: `12.5ms`.
inline bool isMeasurement(std::string_view value)
{
    const std::size_t last = value.find_last_of("0123456789");
    return last != std::string_view::npos && value.size() - last <= 6 && parseDouble(value.substr(0, last + 1));
}

inline bool isSecret(std::string_view key, Secrecy secrecy, std::string_view value)
{
    if (secrecy == Secrecy::None || isPlaceholder(value))
        return false;
    const bool isPath = value.starts_with("~/") || value.starts_with("./") || value.ends_with(".json") ||
                        value.ends_with(".txt") || (value.starts_with('/') && contains(value, "."));
    if (key == "pwd" && contains("/~.", value.substr(0, 1)))
        return false;
    if (secrecy == Secrecy::Password || isPath)
        return secrecy == Secrecy::Password;
    // Beaker and Kubernetes refer to a stored secret by name, as in `secret: HF_TOKEN`.
    if (isOneOf(key, {"secret", "secrets"}) && contains(value, "_") && std::ranges::all_of(value, isTokenCharacter) &&
        secrecyOf(value) == Secrecy::Credential && !looksRandom(value))
        return false;
    if (secrecy == Secrecy::Credential || looksRandom(value))
        return true;
    // Hugging Face's libraries call their secret just `token`, but that key may also hold a word of a text.
    return isOneOf(key, {"token", "TOKEN"}) && value.size() >= 6 && isAlphanumeric(value.front()) &&
           !std::ranges::all_of(value, isLetter) && !isMeasurement(value);
}

} // namespace stepwatch::secret_rules
