// The text beside the canvas: the way to the view, the matches of a search, and details.

const details = document.getElementById("details");
const matchList = document.getElementById("matches");
const MAX_ROWS = 100;
const SECTION_ROWS = 8;

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(html("button", className, ...children), { onclick });
}

/** Two lines of text, which lead to a node if there is one. */
function row(first, second, node) {
  const lines = [html("code", "", fromHome(first)), html("code", "", fromHome(second))];
  return node ? button("row", () => goTo(node), ...lines) : html("div", "row", ...lines);
}

function nodeRow(node) {
  return row(placeOf(node), [node.op.type, node.outputs[0]?.type.label ?? ""].join(" "), node);
}

/** The first items, and a button for the next. */
function listed(items, show, most = MAX_ROWS) {
  if (items.length <= most + 1) return items.map(show);
  const more = button("row more", () => {
    const rows = listed(items.slice(most), show);
    more.replaceWith(...rows);
    (rows[0].matches("button") ? rows[0] : details).focus();
  }, `and ${(items.length - most).toLocaleString("en")} more`);
  return [...items.slice(0, most).map(show), more];
}

function section(heading, items, show) {
  return items.length ? [html("h2", "", heading), ...listed(items, show, SECTION_ROWS)] : [];
}

function findingText({ title, place, message }) {
  return [html("b", "", title), " ", html("code", "", fromHome(place)), html("p", "", fromHome(message))];
}

function detailLine([before, name, after, node, isIndented]) {
  const onclick = (event) => {
    event.preventDefault();
    goTo(nodes[node]);
  };
  const text = html("code", "", fromHome(name));
  const link = nodes[node] ? Object.assign(html("a", "", text), { href: "#", onclick }) : text;
  return html("p", isIndented ? "line indented" : "line", before, link, after);
}

function findingLink(finding, node = finding.nodes[0]) {
  const className = `finding ${finding.mark}`;
  if (node) return button(className, () => goTo(node), ...findingText(finding));
  const hint = html("p", "faint", "It is not in this picture, but --around draws it.");
  return html("div", className, ...findingText(finding), hint);
}

/** The findings in these groups, however deep. */
function findingsWithin(outer) {
  const isInside = (node) => {
    const way = enclosing(boxed(node));
    return way.some((group) => outer.includes(group)) || (way.at(-1).holder && isInside(way.at(-1).holder));
  };
  const inside = outer.length ? findings.filter((finding) => finding.nodes.some(isInside)) : [];
  return section("Found inside", inside, (finding) => findingLink(finding, finding.nodes.find(isInside)));
}

function modelDetails() {
  const [losses, diagnostics] = [true, false].map((is) => findings.filter(({ mark }) => (mark === "loss") === is));
  return [
    html("h1", "", picture.title),
    html("p", "faint", picture.summary.join(", ")),
    html("p", "", picture.verdict),
    ...section("Diagnostics", diagnostics, (finding) => findingLink(finding)),
    ...Object.entries(picture.lists).flatMap(([heading, entries]) =>
      section(heading, entries, ([text, remark, node]) => row(text, remark, nodes[node])),
    ),
    ...section("Knowledge lost", losses, (finding) => findingLink(finding)),
  ];
}

function groupDetails(group) {
  const counts = new Map();
  for (const { op } of group.nodes) counts.set(op.type, (counts.get(op.type) ?? 0) + 1);
  const inside = new Set(group.nodes);
  const crossing = (edges, end) => [
    ...new Set(group.nodes.flatMap(edges).flatMap((edge) => (inside.has(edge[end]) ? [] : (edge.tensor ?? [])))),
  ];
  return [
    html("h1", "", group.label),
    html("p", "faint", counted(group.nodes.length, "node"), group.span && `: ${group.span}`),
    html("div", "actions",
      button("", () => toggle(group), view.opened.has(group) ? "Fold" : "Unfold"),
      button("", () => enter(group), "Show alone"),
    ),
    ...findingsWithin([group]),
    ...section("Inputs", crossing(edgesInto, "source"), tensorRow),
    ...section("Outputs", crossing(edgesOutOf, "target"), tensorRow),
    ...section("Ops", [...counts].sort((a, b) => b[1] - a[1]), ([op, count]) => html("p", "", `${count} × ${op}`)),
  ];
}

function tensorRow(tensor) {
  return tensor ? row(tensor.name, tensor.type.withValue, tensor.producer) : row("left out", "");
}

function nodeDetails(node) {
  const told = (finding) => html("div", `finding ${finding.mark}`,
    html("b", "", finding.title), html("p", "", fromHome(finding.message)), ...listed(finding.details, detailLine, 20),
  );
  return [
    html("h1", "", node.op.type),
    html("code", "", placeOf(node)),
    ...(node.module ? [html("p", "faint", `in ${node.module}`)] : []),
    ...(node.style === "dead" ? [html("p", "faint", "It never runs.")] : []),
    html("div", "actions",
      button("", () => showAround(node), "Show neighbours"),
      ...node.bodies.map((body) => button("", () => enter(body), `Open ${body.label}`)),
    ),
    ...node.findings.map(told),
    ...findingsWithin(node.bodies),
    ...section("Inputs", node.inputs, tensorRow),
    ...section("Outputs", node.outputs, ({ name, type }) => row(name, type.withValue)),
    ...section("Read by", [...new Set(node.outputs.flatMap((tensor) => tensor.readers))], nodeRow),
    ...section("Runs after", node.controls, nodeRow),
    ...section("Attributes", node.op.attributes, ([name, value]) => html("p", "", html("code", "", `${name} = ${value}`))),
  ];
}

function showDetails(item) {
  if (details.contains(document.activeElement)) details.focus(); // The focused link is about to go.
  details.replaceChildren(...(!item ? modelDetails() : isGroup(item) ? groupDetails(item) : nodeDetails(item)));
  details.scrollTop = 0;
}

/** `matches` is undefined while nothing is searched for. */
function showMatches(matches, current) {
  const rows = matches ? listed(matches, nodeRow) : [];
  matchList.replaceChildren(...(matches ? [html("p", "faint", `${counted(matches.length, "node")} found`)] : []), ...rows);
  rows[current]?.classList.add("current");
  rows[current]?.scrollIntoView({ block: "nearest" });
}

function showTrail({ root, centre }) {
  const steps = centre ? [button("", () => showAround(centre), `around ${clipped(centre.name, 40)}`)] : [];
  for (let inner = centre, group = root; group; ) {
    const [here, from] = [group, inner];
    const label = here === home ? groups[0].label : here.holder ? `${here.holder.name} > ${here.label}` : here.label;
    steps.unshift(button("", () => enter(here, from), clipped(label, 40)), ...(steps.length ? ["›"] : []));
    [inner, group] = [here.holder ?? here, here === home ? undefined : (here.parent ?? here.holder?.parent)];
  }
  document.getElementById("trail").replaceChildren(...steps);
}
