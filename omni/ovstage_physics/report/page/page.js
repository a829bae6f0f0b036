"use strict";
// Users' text only ever becomes text nodes, never markup.
const { assets, texts, verdicts } = JSON.parse(document.getElementById("data").textContent);
const [search, rows, matches, clear, more] = ["search", "assets", "matches", "clear", "more"].map(
  (id) => document.getElementById(id),
);
const PART = 100; // rows and prims are drawn this many at a time
const SEVERITIES = ["error", "warning", "info"];
const CHANGES = { new: "new findings", mended: "fixed", motion: "motion changed", status: "status changed", added: "added" };
const VERDICT_ORDER = Object.keys(verdicts);

const SORT_KEYS = {
  asset: (asset) => asset.file.toLowerCase(),
  result: (asset) => VERDICT_ORDER.indexOf(asset.verdict),
  errors: (asset) => asset.errors,
  warnings: (asset) => asset.warnings,
  bodies: (asset) => asset.built?.bodies ?? -1,
  joints: (asset) => asset.built?.joints ?? -1,
  seconds: (asset) => asset.seconds ?? -1,
};
const FILTERS = {
  verdict: (asset, value) => asset.verdict === value,
  unjudged: (asset) => Boolean(asset.unjudged),
  change: (asset, value) => value in asset.change,
  finding: (asset, value) => asset.findings.some((each) => `${each.severity} ${each.id}` === value),
};
const MOST_NAMED_FAULTS = 3; // in a row
const view = { sort: "result", descending: false, filters: {}, matching: [], drawn: 0 };

/** The address holds the search, the filters and the order, so that Back and a link return to the same list. */
function storeView() {
  const isUsualOrder = view.sort === "result" && !view.descending;
  const order = isUsualOrder ? {} : { sort: view.sort, descending: view.descending && "yes" };
  const chosen = Object.entries({ search: search.value, ...view.filters, ...order }).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function restoreView() {
  const stored = new URLSearchParams(location.hash.slice(1));
  search.value = stored.get("search") ?? "";
  view.filters = Object.fromEntries(Object.keys(FILTERS).map((kind) => [kind, stored.get(kind)]));
  view.sort = Object.hasOwn(SORT_KEYS, stored.get("sort")) ? stored.get("sort") : "result";
  view.descending = stored.has("descending");
  draw();
}

function unpack(packed = []) {
  return packed.map((indices) => {
    const [id, severity, column, message, fix, ...prims] = indices.map((index) => texts[index]);
    return { id, severity, column, message, fix, prims };
  });
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Backticks mark code. */
function prose(text) {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

function grouped(findings, keysOf) {
  const groups = new Map();
  for (const finding of findings) {
    for (const key of keysOf(finding)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(finding);
    }
  }
  return [...groups];
}

function fold(className, title, findings, content) {
  const labels = new Map(findings.map((each) => [`${each.severity} ${each.id}`, each]));
  const badges = [...labels.values()].map((each) => element("span", `badge tone ${each.severity}`, each.id));
  const details = element("details", className, element("summary", "", element("code", "", title), ...badges));
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}

function findingBlock(finding) {
  const others = finding.prims.length > 1 ? ` · one of ${finding.prims.length.toLocaleString()} prims` : "";
  return element(
    "div",
    `finding ${finding.severity}`,
    element("p", "", element("b", "tone", finding.severity), element("span", "dim", ` ${finding.id}${others}`)),
    element("p", "", ...prose(finding.message)),
    element("p", "", element("b", "", "Fix: "), ...prose(finding.fix)),
  );
}

function columnFolds(findings) {
  return grouped(findings, (each) => [each.column]).flatMap(([column, own]) => {
    if (!column) return own.map(findingBlock);
    return Object.assign(fold("column", column, own, () => own.map(findingBlock)), { open: true });
  });
}

function primFolds(prims) {
  const folds = prims.slice(0, PART).map(
    ([prim, own]) => fold("prim", prim === "/" ? "/ (the stage)" : prim, own, () => columnFolds(own)),
  );
  if (prims.length <= PART) return folds;
  const rest = element("button", "plain", `Show more of the other ${(prims.length - PART).toLocaleString()} prims`);
  rest.onclick = () => rest.replaceWith(...primFolds(prims.slice(PART)));
  return [...folds, rest];
}

function section(title, findings) {
  const worstFirst = [...findings].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return findings.length ? [element("h3", "", title), ...primFolds(grouped(worstFirst, (each) => each.prims))] : [];
}

function openedRow({ reason, log, built, change, findings, unjudged, command }) {
  const lines = [
    reason,
    unjudged,
    change.status && `The earlier run: ${verdicts[change.status.old] ?? "with findings"}.`,
    change.motion?.summary,
  ];
  const counts = Object.entries(built ?? {}).map(([kind, count]) => `${kind} ${count.toLocaleString()}`);
  const cell = element(
    "td",
    "",
    ...(built ? [element("p", "dim", `Built: ${counts.join(", ")}`)] : []),
    ...lines.filter(Boolean).map((line) => element("p", "", ...prose(line))),
    ...(command ? [element("p", "", "To see it, with the values to change: ", element("code", "", command))] : []),
    ...(log ? [element("h3", "", "The end of its log"), element("pre", "", log)] : []),
    ...section("New since the earlier run", unpack(change.new)),
    ...section("Fixed since the earlier run", unpack(change.mended)),
    ...section("Findings", findings),
    ...(findings.length || reason ? [] : [element("p", "", "No findings.")]),
  );
  cell.colSpan = Object.keys(SORT_KEYS).length;
  return element("tr", "opened", cell);
}

function pageLink({ page }) {
  const link = Object.assign(element("a", "plain", "See it"), { href: `./${page}${location.hash}`, onclick: (event) => event.stopPropagation() });
  return page ? [link] : [];
}

function faultList({ findings }) {
  const ids = [...new Set(findings.filter((each) => each.severity !== "info").map((each) => each.id))];
  const others = ids.length > MOST_NAMED_FAULTS ? ` and ${ids.length - MOST_NAMED_FAULTS} more` : "";
  return ids.length ? [element("div", "faults", ids.slice(0, MOST_NAMED_FAULTS).join(", ") + others)] : [];
}

function numberCell(number, index) {
  const cell = element("td", "", number?.toLocaleString() ?? "–");
  cell.dataset.column = Object.keys(SORT_KEYS)[2 + index];
  return cell;
}

function assetRow(asset) {
  const cut = asset.file.lastIndexOf("/") + 1;
  const name = element("button", "", element("span", "dim", asset.file.slice(0, cut)), asset.file.slice(cut));
  const badges = [[asset.verdict, verdicts[asset.verdict]], ...Object.keys(asset.change).map((kind) => [kind, CHANGES[kind]])];
  if (asset.unjudged) badges.push(["unjudged", "motion not all judged"]);
  const numbers = [asset.errors || "", asset.warnings || "", asset.built?.bodies, asset.built?.joints, asset.seconds?.toFixed(2)];
  const row = element(
    "tr",
    "asset",
    element("td", "", name, ...faultList(asset)),
    element("td", "", ...badges.map(([kind, words]) => element("span", `badge ${kind}`, words)), ...pageLink(asset)),
    ...numbers.map(numberCell),
  );
  name.ariaExpanded = "false";
  row.onclick = () => {
    const wasOpen = name.ariaExpanded === "true";
    name.ariaExpanded = String(!wasOpen);
    if (wasOpen) row.nextSibling.remove();
    else row.after(openedRow(asset));
  };
  return row;
}

function mentioning(word) {
  const has = (text) => text.normalize().toLowerCase().includes(word);
  const hits = new Set(texts.filter(has)); // once for each text, however many assets share it
  const isHit = (text) => hits.has(text);
  return ({ file, reason = "", findings }) =>
    has(file + reason) || findings.some((each) => isHit(each.id) || isHit(each.column) || each.prims.some(isHit));
}

function drawMore() {
  rows.append(...view.matching.slice(view.drawn, view.drawn + PART).map(assetRow));
  view.drawn += PART;
  more.hidden = view.drawn >= view.matching.length;
}

function draw() {
  const words = search.value.normalize().toLowerCase().split(/\s+/).filter(Boolean).map(mentioning);
  const filters = Object.entries(view.filters).filter(([, value]) => value);
  const [key, sign] = [SORT_KEYS[view.sort], view.descending ? -1 : 1];
  view.matching = assets
    .filter((asset) => filters.every(([kind, value]) => FILTERS[kind](asset, value)))
    .filter((asset) => words.every((mentions) => mentions(asset)))
    .sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))) || b.errors - a.errors || b.warnings - a.warnings);
  storeView();
  view.drawn = 0;
  rows.replaceChildren();
  drawMore();
  matches.textContent = `${view.matching.length.toLocaleString()} of ${assets.length.toLocaleString()}`;
  clear.hidden = !words.length && !filters.length;
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.ariaPressed = String(view.filters[button.dataset.filter] === button.dataset.value);
  }
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.parentNode.ariaSort = button.dataset.sort !== view.sort ? null : view.descending ? "descending" : "ascending";
  }
}

for (const asset of assets) {
  asset.findings = unpack(asset.findings);
  asset.errors = asset.findings.filter((each) => each.severity === "error").length;
  asset.warnings = asset.findings.filter((each) => each.severity === "warning").length;
}
document.addEventListener("click", (event) => {
  const { filter, value, sort } = event.target.closest("button")?.dataset ?? {};
  if (filter) view.filters[filter] = view.filters[filter] === value ? null : value;
  if (sort) {
    view.descending = sort === view.sort ? !view.descending : !["asset", "result"].includes(sort);
    view.sort = sort;
  }
  if (filter || sort) draw();
});
search.oninput = draw;
more.onclick = drawMore;
clear.onclick = () => {
  search.value = "";
  view.filters = {};
  draw();
};
onhashchange = restoreView;
restoreView();
