#include "stepwatch/formats/media/base64.h"

#include <yaml-cpp/binary.h>

namespace stepwatch {

std::string toBase64(std::string_view bytes)
{
    return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

Result<std::string> fromBase64(const std::string& text)
{
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(text);
    if (bytes.empty() && !text.empty())
        return failure("it is not Base64");
    return std::string(bytes.begin(), bytes.end());
}

} // namespace stepwatch
