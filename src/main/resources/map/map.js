"use strict";
// The selection is stored in the URL fragment, so a view can be reloaded or shared.
const [find, found, detail] = ["find", "found", "detail"].map(id => document.getElementById(id));
const nodes = [...document.querySelectorAll(".node")];
const buttons = [...document.querySelectorAll("nav button")];
const getNodeName = node => node.title.split("\n")[0];
const formatDetails = node => node.title + "\n\n" + node.dataset.labels;
const getSelectionParams = () => new URLSearchParams(location.hash.slice(1));

function setSelection(key, value) {
  const next = getSelectionParams();
  if (value) next.set(key, value);
  else next.delete(key);
  history.replaceState(null, "", "#" + next);
  renderSelection();
}

function renderSelection() {
  const selection = getSelectionParams();
  const text = selection.get("find") ?? "";
  const service = buttons.find(button => button.value === selection.get("service"));
  let matchCount = 0;
  for (const node of nodes) {
    const match = formatDetails(node).toLowerCase().includes(text.trim().toLowerCase())
      && (!service || node.getElementsByClassName(service.className).length > 0);
    node.classList.toggle("faded", !match);
    if (match) matchCount++;
    for (const part of node.querySelectorAll("i")) {
      part.classList.toggle("faded", match && Boolean(service) && !part.classList.contains(service.className));
    }
  }
  buttons.forEach(button => button.setAttribute("aria-pressed", button === service));
  if (find.value !== text) find.value = text;
  found.textContent = text || service ? `${matchCount} of ${nodes.length} nodes` : "";

  const node = nodes.find(candidate => getNodeName(candidate) === selection.get("node"));
  detail.textContent = node ? formatDetails(node) : service?.title ?? "";
  detail.hidden = !detail.textContent;
}

function toggleSelection(key, value) {
  setSelection(key, getSelectionParams().get(key) === value ? "" : value);
}

find.addEventListener("input", () => setSelection("find", find.value));
buttons.forEach(button => button.addEventListener("click", () => toggleSelection("service", button.value)));
for (const node of nodes) {
  node.addEventListener("click", () => toggleSelection("node", getNodeName(node)));
  node.addEventListener("keydown", event => event.key === "Enter" && node.click());
}
addEventListener("hashchange", renderSelection);
renderSelection();
