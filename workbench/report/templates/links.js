// The MLflow UI shows this page in a sandbox, where following any link would blank it.
const inPane = location.protocol === "blob:";

function follow(event) {
  const link = event.currentTarget;
  event.preventDefault();
  if (link.getAttribute("href").startsWith("#")) {
    document.getElementById(link.hash.slice(1)).scrollIntoView();
    return;
  }
  parent.postMessage({ workbenchRoute: link.hash }, "*");
  // Only `workbench ui` listens. On another server this page is still here a moment later.
  setTimeout(() => (link.dataset.hint = " (right-click to open in a new tab)"), 1000);
}

// The pane has no address for the files beside this page; its list of artifacts offers them.
for (const links of inPane ? document.querySelectorAll(".files") : []) links.remove();

for (const link of inPane ? document.querySelectorAll('a[href^="#"], a[href*="/#/"]') : []) {
  if (link.hostname === "127.0.0.1") link.host = new URL(location.pathname).host;
  link.addEventListener("click", follow);
}
