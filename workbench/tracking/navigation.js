// Added to MLflow's page by `workbench ui`, so that a study's saved views hold however one arrives.
//
// MLflow applies a view only to an address that has no search settings, and then adds them. After
// Back or a reload it therefore shows the right runs without the view's columns and charts.
(() => {
  const VIEW = "viewStateShareKey";
  const MODE = "compareRunsMode";
  const SEARCH = "searchFilter";
  const { pushState, replaceState } = history;
  let study; // the id of the experiment on show, and the promise of the server's reply
  let postponed; // what to put in the address once MLflow has applied its view
  let shown; // the view that MLflow has applied
  let redirecting = false;

  // The first visit would otherwise open on the pages and the assistant for language models.
  for (const [key, value] of [
    ["mlflow.workflowType_v1", '"machine_learning"'],
    ["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true"],
  ]) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
  }

  function here() {
    const [path, search] = location.hash.slice(1).split("?");
    const query = new URLSearchParams(search);
    const [, id, page] = path.match(/^\/experiments\/(\d+)(.*)/) ?? [];
    const isList = ["", "/runs"].includes(page);
    return { path, id, isList, query, view: query.has(VIEW) ? `${id} ${query.get(VIEW)}` : null };
  }

  function rewrite(hash) {
    replaceState.call(history, history.state, "", hash);
  }

  function tellMlflow() {
    redirecting = true;
    dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
    redirecting = false;
  }

  // The server first brings the study's views up to date.
  async function open(id) {
    const reply = await fetch(`workbench/views/${id}`, { method: "POST" });
    return reply.ok ? reply.json() : {};
  }

  async function arrive() {
    const { id, isList, query, view } = here();
    if (id !== study?.id) study = id && { id, opened: open(id) };
    const { route, changed } = (await study?.opened) ?? {};
    if (!route || here().id !== id) return;
    // By now MLflow may have added search settings of its own.
    const isPlain = isList && !view && !query.has(SEARCH) && here().isList && !here().view;
    if (isPlain) {
      rewrite(route.slice(1));
      shown = here().view;
    }
    if (changed) location.reload();
    else if (isPlain) tellMlflow();
  }

  // Back, reload or a link. Runs before MLflow reads the address.
  function returned() {
    const { path, query, view } = here();
    postponed = null;
    if (view && view !== shown && query.has(SEARCH)) {
      postponed = query;
      const kept = [...query].filter(([key]) => [VIEW, MODE, "workflowType"].includes(key));
      rewrite(`#${path}?${new URLSearchParams(kept)}`);
    }
    shown = view;
    arrive();
  }

  // MLflow itself has changed the address.
  function navigated() {
    const { path, query, view } = here();
    // A saved view does not say whether it is a table or charts.
    if (view !== shown) postponed = query.get(VIEW)?.startsWith("curves") && [[MODE, "CHART"]];
    shown = view;
    if (postponed && query.has(SEARCH)) {
      for (const [key, value] of postponed) query.set(key, value);
      postponed = null;
      rewrite(`#${path}?${query}`);
      setTimeout(tellMlflow);
    }
    arrive();
  }

  for (const original of [pushState, replaceState]) {
    history[original.name] = (state, title, address) => {
      original.call(history, state, title, address);
      if (address) navigated();
    };
  }
  addEventListener("popstate", () => redirecting || returned());
  returned();

  // MLflow would open each link of a description in a new tab.
  addEventListener("click", ({ target }) => {
    target.closest?.('a[href^="/#/experiments/"]')?.removeAttribute("target");
  });

  // MLflow shows a report in a sandbox, from which a link cannot open a page by itself.
  addEventListener("message", ({ source, data }) => {
    const panes = [...document.querySelectorAll("iframe")].map((pane) => pane.contentWindow);
    if (panes.includes(source) && /^#\/experiments\//.test(data?.workbenchRoute)) {
      location.hash = data.workbenchRoute;
    }
  });
})();
