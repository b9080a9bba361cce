// Keeps the tab and the selection in the URL, and passes clicks on plain buttons to Dash.
(() => {
  let place = null;
  let byKeyboard = false;
  for (const kind of ["keydown", "pointerdown"]) addEventListener(kind, () => (byKeyboard = kind === "keydown"), true);

  function select(changes) {
    const url = new URL(location.href);
    for (const [key, value] of Object.entries(changes)) url.searchParams.set(key, value);
    if (url.href === location.href) return;
    history.pushState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  function open(id, value) {
    if (value === undefined || value === null || value === "") return;
    select(id.tab ? { [id.opens]: value, tab: id.tab } : { [id.opens]: value });
  }

  // The component that the user touched, or nothing when Dash calls us for a fresh drawing.
  function touched() {
    const { triggered, triggered_id: id } = dash_clientside.callback_context;
    const value = triggered.length === 1 ? triggered[0].value : null;
    return id && value !== null && value !== undefined ? { id, value } : {};
  }

  // Redrawing a tab replaces its controls; someone on a keyboard should stay where they were.
  function keepFocus() {
    const explorer = document.getElementById("explorer");
    const stops = () => [...explorer.querySelectorAll(".tabs a, .controls [role=slider], .controls input:not([type=hidden])")];
    const position = stops().indexOf(document.activeElement);
    const watcher = new MutationObserver(() => {
      if (document.activeElement === document.body) stops()[position]?.focus({ preventScroll: true });
    });
    watcher.observe(explorer, { childList: true, subtree: true });
    setTimeout(() => watcher.disconnect(), 3000);
  }

  window.dash_clientside = Object.assign(window.dash_clientside || {}, {
    markerlab: {
      // A new selection on the same page redraws its tab only.
      follow(href) {
        const url = new URL(href, location.href);
        const skip = dash_clientside.no_update;
        if (place === url.pathname + url.hash && document.getElementById("explorer")) {
          if (byKeyboard) keepFocus();
          return [skip, href];
        }
        place = url.pathname + url.hash;
        return [href, skip];
      },
      control() {
        const { id, value } = touched();
        const drawn = typeof value === "number" ? Number(id.drawn) : id?.drawn;
        if (id && value !== drawn) select({ [id.control]: value });
      },
      point() {
        const { id, value } = touched();
        if (id) open(id, [value.points[0].customdata].flat()[0]);
      },
      row() {
        const { id, value } = touched();
        if (id) open(id, value.rowId.replace(/^\d+ /, ""));
      },
    },
  });

  document.addEventListener("click", (event) => {
    const target = event.target.closest("[data-tab], [data-card], [data-file], [data-relaunch], [data-dialog]");
    if (!target) return;
    event.preventDefault();
    const { tab, relaunch, dialog } = target.dataset;
    const data = { ...target.dataset, at: Date.now() };
    if (tab) select({ tab });
    else if (dialog) dash_clientside.set_props(dialog, { opened: true });
    else dash_clientside.set_props(relaunch ? "relaunch-request" : "download-request", { data });
  });

  new MutationObserver(() => {
    const heading = document.querySelector("main h1")?.textContent;
    const title = heading ? `${heading} · Markerlab` : "Markerlab";
    if (document.title !== title) document.title = title;
  }).observe(document.body, { childList: true, subtree: true });

  // As theme.significant prints them. Whole numbers get no comma: they may be identifiers or years.
  function shortNumber(value) {
    if (value === null || value === undefined) return "";
    if (value < 0) return `−${shortNumber(-value)}`;
    if (Number.isInteger(value)) return String(value);
    if (value >= 0.001) return String(Number(value.toPrecision(3)));
    const [leading, power] = value.toExponential(1).split("e-");
    return `${leading}×10⁻${power.replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit])}`;
  }
  window.dashAgGridFunctions = Object.assign(window.dashAgGridFunctions || {}, { shortNumber });
  window.dashMantineFunctions = Object.assign(window.dashMantineFunctions || {}, { shortNumber });

  function RunLink({ data, value }) {
    return React.createElement(dash_core_components.Link, { href: `/runs/${data.id}` }, value);
  }
  window.dashAgGridComponentFunctions = Object.assign(window.dashAgGridComponentFunctions || {}, { RunLink });
})();
