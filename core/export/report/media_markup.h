#pragma once

#include "stepwatch/export/report/markup.h"
#include "stepwatch/plot/media/chosen_media.h"

namespace stepwatch {

/// A `figure` element that holds the items themselves, so that the page needs no other file. Texts stay plain text.
std::string figureMarkup(ReadMedia media, const Switches& switches);

} // namespace stepwatch
