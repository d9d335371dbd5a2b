// The text beside the canvas: the way to the view, the matches of a search, and details.

const MAX_ROWS = 100;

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
  const lines = [html("code", "", first), html("code", "", second)];
  return node ? button("row", () => goTo(node), ...lines) : html("div", "row", ...lines);
}

function nodeRow(node) {
  return row(placeOf(node), [node.op.type, node.outputs[0]?.type.label ?? ""].join(" "), node);
}

function listed(items, show) {
  const more = items.length - MAX_ROWS;
  const rest = more > 0 ? [html("p", "faint", `and ${more.toLocaleString("en")} more`)] : [];
  return [...items.slice(0, MAX_ROWS).map(show), ...rest];
}

function section(heading, items, show) {
  return items.length ? [html("h2", "", heading), ...listed(items, show)] : [];
}

function findingText({ title, place, message }) {
  return [html("b", "", title), " ", html("code", "", place), html("p", "", message)];
}

function findingLink(finding, node = finding.nodes[0]) {
  const className = `finding ${finding.mark}`;
  if (node) return button(className, () => goTo(node), ...findingText(finding));
  return html("div", className, ...findingText(finding), html("p", "faint", "It is not in this picture."));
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
    ...listed(picture.summary, (line) => html("p", "faint", line)),
    ...(findings.length ? [] : [html("p", "", "No errors, and no knowledge lost.")]),
    ...(picture.is_exact ? [html("p", "", "It runs at all assumed sizes that meet what it requires.")] : []),
    ...section("Requires", picture.requires, ([text, places, node]) => row(text, `for ${places}`, nodes[node])),
    ...section("Diagnostics", diagnostics, (finding) => findingLink(finding)),
    ...section("Knowledge lost", losses, (finding) => findingLink(finding)),
    ...section("Unchecked", picture.unchecked, ([text, places, node]) => row(places, text, nodes[node])),
    ...section("Inputs", groups[0].nodes.filter((node) => node.style === "input"), nodeRow),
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
    html("p", "faint", counted(group.nodes.length, "node")),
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
    html("b", "", finding.title), html("p", "", finding.message), html("pre", "", finding.details.join("\n")),
  );
  return [
    html("h1", "", node.op.type),
    html("code", "", placeOf(node)),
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
  const details = document.getElementById("details");
  details.replaceChildren(...(!item ? modelDetails() : isGroup(item) ? groupDetails(item) : nodeDetails(item)));
  details.scrollTop = 0;
}

/** `matches` is undefined while nothing is searched for. */
function showMatches(matches, current) {
  const list = document.getElementById("matches");
  const rows = matches ? listed(matches, nodeRow) : [];
  list.replaceChildren(...(matches ? [html("p", "faint", `${counted(matches.length, "node")} found`)] : []), ...rows);
  rows[current]?.classList.add("current");
  rows[current]?.scrollIntoView({ block: "nearest" });
}

function showTrail({ root, centre }) {
  const steps = centre ? [button("", () => showAround(centre), `around ${clipped(centre.name, 40)}`)] : [];
  for (let inner = centre, group = root; group; ) {
    const [here, from] = [group, inner];
    const label = here.holder ? `${here.holder.name} > ${here.label}` : here.label;
    steps.unshift(button("", () => enter(here, from), clipped(label, 40)), ...(steps.length ? ["›"] : []));
    [inner, group] = [here.holder ?? here, here.parent ?? here.holder?.parent];
  }
  document.getElementById("trail").replaceChildren(...steps);
}
