#include "stepwatch/series/state_archive.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

void StateArchive::json(Json& value)
{
    std::string text = isLoading() || value.is_discarded() ? "" : jsonText(value, JsonDialect::Python);
    transfer(text);
    if (!isLoading())
        return;
    Result<Json> parsed = text.empty() ? Json(Json::value_t::discarded) : parseJson(text);
    if (!parsed)
        throw std::runtime_error(parsed.error().message);
    value = std::move(*parsed);
}

void StateArchive::json(std::shared_ptr<const Json>& value)
{
    Json held = value && !isLoading() ? *value : Json(Json::value_t::discarded);
    json(held);
    if (isLoading())
        value = held.is_discarded() ? nullptr : std::make_shared<const Json>(std::move(held));
}

} // namespace stepwatch
