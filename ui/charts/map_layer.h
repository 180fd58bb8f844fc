#pragma once

#include "stepwatch/plot/layer_map.h"

#include <QImage>

namespace stepwatch::ui {

/// Fills the first `columns` of an image with the map's cells, over `ground`, which may be clear. Safe on any thread.
void paintMapCells(QImage& image, int columns, const LayerMap& map, QColor ground);

} // namespace stepwatch::ui
