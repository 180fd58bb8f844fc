#pragma once

#include <string_view>

namespace stepwatch {

/// The parts of a report that are the same in every one.

constexpr std::string_view reportHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ground: #fff; --text: #1c2128; --faint: #5b6470; --rule: #e3e6ea; --warn: #9a5b00 }
@media screen and (prefers-color-scheme: dark) {
 :root { --ground: #191c21; --text: #e4e7eb; --faint: #9aa3ae; --rule: #30353d; --warn: #f0b04a } }
body { margin: 0; display: flex; font: 14px/1.45 system-ui, sans-serif; color: var(--text); background: var(--ground) }
nav { flex: 0 0 260px; box-sizing: border-box; position: sticky; top: 0; height: 100vh; overflow: auto; padding: 20px;
 border-right: 1px solid var(--rule) }
nav label { display: flex; align-items: baseline; gap: 6px; padding: 2px 0; overflow-wrap: anywhere }
nav h2 { margin-top: 0 }
main { flex: 1; min-width: 0; max-width: 1500px; padding: 20px 28px 60px }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere } h2 { margin: 32px 0 8px; font-size: 17px }
p { margin: 6px 0 } small, .faint { color: var(--faint) } .warning { color: var(--warn) }
i { display: inline-block; flex: none; width: 10px; height: 10px; border-radius: 5px }
td i { margin-right: 6px }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); gap: 20px }
figure { margin: 0; break-inside: avoid } figcaption * { display: block; min-height: 1.4em; overflow-wrap: anywhere }
figure span { display: inline-block; margin-right: 10px; font-size: 12px }
svg { fill: none } svg text { fill: var(--text); stroke: none; font-size: 15px }
svg.key { width: 26px; margin-right: 4px } .grid { stroke: var(--rule) } .axis { stroke: var(--faint) }
.backing { fill: var(--ground) } .rim { stroke: var(--ground) } .line:hover { stroke-width: 3 }
.table { overflow: auto; max-height: 70vh } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 16px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule) }
th { position: sticky; top: 0; background: var(--ground) }
td { white-space: pre } td:last-child { white-space: pre-wrap; overflow-wrap: anywhere }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px; overflow-wrap: anywhere }
img { display: block; max-width: 100% } .pixels { width: 200px; image-rendering: pixelated }
pre { margin: 4px 0; max-height: 40vh; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere }
figure:has(.sheet) { grid-column: 1 / -1 } .sheet td { white-space: pre-wrap; overflow-wrap: break-word } .sheet .number { white-space: pre }
.off { display: none }
@media print, (max-width: 800px) {
 body { display: block } nav { position: static; height: auto; border: 0 } .table { max-height: none }
 nav label { display: inline-flex; margin-right: 12px } }
</style>
)";

constexpr std::string_view reportScript = R"(<script>
const boxes = document.querySelectorAll("nav input");
function show(box) {
 for (const part of document.getElementsByClassName(box.value)) part.classList.toggle("off", !box.checked);
}
for (const box of boxes) { box.addEventListener("change", () => show(box)); show(box); }
for (const button of document.querySelectorAll("nav button"))
 button.addEventListener("click", () => { for (const box of boxes) { box.checked = button.value === "all"; show(box); } });
</script>
)";

} // namespace stepwatch
