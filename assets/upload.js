// Upload zones. A file goes to the server as the body of one request, so neither side holds it in memory.
(() => {
  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function inWords(bytes) {
    if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
    return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
  }

  function mount(zone) {
    const { role, title, multiple, limit, files } = JSON.parse(zone.dataset.upload);
    const entries = new Set();
    const input = element("input", { type: "file", multiple, name: role, ariaLabel: title });
    const words = element("span", {}, `Drop ${multiple ? "files" : "a file"} here, or `, element("u", {}, "browse"));
    const target = element("label", { className: "drop" }, input, words);
    const list = element("ul", { ariaLive: "polite" });
    zone.replaceChildren(target, list);

    // The page's callbacks see each file that has not failed; one without an id is still on its way.
    function publish() {
      const data = [...entries].filter((entry) => !entry.failed).map(({ id, name }) => ({ id, name }));
      if (zone.isConnected) dash_clientside.set_props({ uploaded: role }, { data });
    }

    function show(name, id = null) {
      const state = element("span", { className: "quiet" });
      const button = element("button", { type: "button", ariaLabel: `Remove ${name}` }, "Remove");
      const row = element("li", {}, element("span", { className: "name" }, name), state, button);
      const entry = { id, name, row, state };
      entry.remove = () => {
        entry.request?.abort();
        entries.delete(entry);
        row.remove();
        publish();
      };
      button.onclick = () => (entry.remove(), input.focus());
      entries.add(entry);
      list.append(row);
      return entry;
    }

    function send(file) {
      const entry = show(file.name);
      const bar = element("progress", { max: 1, value: 0, ariaLabel: `Uploading ${file.name}` });
      const end = ({ id, error }) => {
        Object.assign(entry, { id, failed: !id });
        entry.state.textContent = id ? inWords(file.size) : "";
        bar.replaceWith(id ? "" : element("p", { className: "problem", role: "alert" }, error));
        publish();
      };
      entry.row.append(bar);
      if (file.size > limit) return end({ error: `This file is over the limit of ${inWords(limit)}. Compress it with gzip or zip.` });
      const request = (entry.request = new XMLHttpRequest());
      request.upload.onprogress = ({ loaded }) => {
        bar.value = loaded / (file.size || 1);
        entry.state.textContent = `${inWords(loaded)} of ${inWords(file.size)}`;
      };
      request.onload = () => end(request.response ?? { error: `The server refused the file (${request.status}). Reload the page, and try again.` });
      request.onerror = () => end({ error: "The upload failed. Check the connection and the server's free disk space, and that this is a file, not a folder." });
      request.open("POST", `/upload?name=${encodeURIComponent(file.name)}`);
      request.responseType = "json";
      request.send(file);
      publish();
    }

    function take(chosen) {
      if (!chosen.length) return;
      for (const entry of entries) if (!multiple || entry.failed) entry.remove();
      (multiple ? [...chosen] : [chosen[0]]).forEach(send);
    }

    files.forEach(({ id, name }) => show(name, id));
    input.onchange = () => (take(input.files), (input.value = ""));
    zone.ondragover = (event) => (event.preventDefault(), target.classList.add("over"));
    zone.ondragleave = () => target.classList.remove("over");
    zone.ondrop = (event) => (event.preventDefault(), target.classList.remove("over"), take(event.dataTransfer.files));
  }

  new MutationObserver(() => document.querySelectorAll("[data-upload]:empty").forEach(mount)).observe(document.body, {
    childList: true,
    subtree: true,
  });

  // A file dropped beside a zone would replace the page, and with it the uploads so far.
  for (const name of ["dragover", "drop"]) {
    addEventListener(name, (event) => document.querySelector("[data-upload]") && event.preventDefault());
  }
})();
