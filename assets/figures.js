// A figure as a file for a journal: in a column's width, with its title above and its statistics below.
// Used by the pages and by the report. `card_view.card_figure` puts what is needed into the figure's `layout.meta`.
window.figureFiles = (() => {
  const WIDTHS = { 89: "One column (89 mm)", 120: "One and a half columns (120 mm)", 183: "Two columns (183 mm)" };
  const PIXELS_PER_MM = 13 / ((7 * 25.4) / 72); // the figures' 13 px text prints at 7 pt
  const DOTS_PER_INCH = 600;
  const MAX_LABELS_OF_A_KIND = 30;
  const SVG = "http://www.w3.org/2000/svg";
  const MARGIN = 10;
  const SECOND_LINE = 10; // pixels that it adds to a forest's row

  const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
    for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
    return byte;
  });

  function crc32(bytes) {
    let crc = -1;
    for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
    return ~crc >>> 0;
  }

  // Edits stay in this browser: by run, by report file, or else by the very view. A share link's token is not stored.
  function editsKey() {
    const place = location.protocol === "file:" ? location.pathname : location.href;
    return `figures ${location.pathname.match(/^\/runs\/(\w+)/)?.[1] ?? crc32(new TextEncoder().encode(place))}`;
  }

  // By figure title: {title, width, height, bare, labels: {drawn text: new text}}. Every part may be missing.
  const allEdits = () => JSON.parse(localStorage.getItem(editsKey()) ?? "{}");
  const editsOf = ({ layout }) => allEdits()[layout.meta.title] ?? {};
  const keepEdits = ({ layout }, edits) => localStorage.setItem(editsKey(), JSON.stringify({ ...allEdits(), [layout.meta.title]: edits }));

  // As `theme.plain`: Plotly reads tags and %{...} in any label.
  const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("%{", "&#37;{");

  function readable(label) {
    const words = label.replace(/<br>/g, "\n").replace(/<[^>]*>/g, "");
    return new DOMParser().parseFromString(words, "text/html").body.textContent;
  }

  // Each list of places holds one kind of label, as [object, key]. Numbers are results, and cannot be edited.
  function labelPlaces({ data, layout }) {
    const axes = Object.keys(layout).filter((key) => /^[xy]axis\d*$/.test(key)).map((key) => layout[key]);
    const every = (list) => (Array.isArray(list) ? list.map((_, at) => [list, at]) : []);
    const titled = [...axes, layout.legend, layout.coloraxis?.colorbar, ...data.flatMap((trace) => [trace.colorbar, trace.marker?.colorbar])];
    const named = data.filter((trace) => trace.type === "box" || (layout.showlegend !== false && trace.showlegend !== false));
    const kinds = [
      ["Axis or scale", titled.map((part) => [part?.title, "text"])],
      ["Group", named.map((trace) => [trace, "name"])],
      ["Note", (layout.annotations ?? []).map((note) => [note, "text"])],
      ...axes.map((axis) => ["Tick", every(axis.ticktext)]),
      ["Tick", data.flatMap((trace) => [...every(trace.x), ...every(trace.y)])],
    ];
    const isWords = ([holder, key]) => typeof holder?.[key] === "string" && /^(?![−-]?[\d.,]+ (\(|to )).*\p{L}/su.test(holder[key].replace(/<[^>]*>/g, ""));
    return kinds
      .map(([kind, places]) => [kind, places.filter(isWords)])
      .filter(([, places]) => new Set(places.map(([holder, key]) => holder[key])).size <= MAX_LABELS_OF_A_KIND);
  }

  // The labels that can be edited: a map from the text as drawn to its kind.
  function labelsOf(figure) {
    const labels = new Map();
    for (const [kind, places] of labelPlaces(figure)) for (const [holder, key] of places) labels.set(holder[key], labels.get(holder[key]) ?? kind);
    return labels;
  }

  function relabel(figure, labels) {
    const categories = new Set(figure.data.flatMap((trace) => [trace.x, trace.y, trace.type === "box" && trace]));
    const labelalias = {};
    for (const [holder, key] of labelPlaces(figure).flatMap(([, places]) => places)) {
      const old = holder[key];
      if (!Object.hasOwn(labels, old)) continue;
      const text = plain(labels[old]).replaceAll("\n", "<br>") || " ";
      // Two categories under one name would be drawn as one, so only their ticks are renamed.
      if (categories.has(holder)) labelalias[old] = text;
      else holder[key] = /^<b>[^<]*<\/b>$/.test(old) ? `<b>${text}</b>` : text;
    }
    for (const axis of ["xaxis", "yaxis"]) figure.layout.template.layout[axis].labelalias = labelalias;
  }

  // The size in mm. The height is the plot's, without the title and statistics.
  function sizeOf({ layout }, edits) {
    return { width: edits.width ?? (layout.meta.wide ? 183 : 89), height: edits.height ?? Math.round(layout.meta.height / PIXELS_PER_MM) };
  }

  const rulerOf = (font) => Object.assign(document.createElement("canvas").getContext("2d"), { font });

  // The pixels in which to draw a figure for a column of `room`. A forest's figures take two lines if that helps.
  // Whatever is still too wide is drawn at the width that it needs, and then shrunk.
  function fit({ layout }, room) {
    let { least_width: width = 0, height } = layout.meta;
    const written = layout.yaxis2?.side === "right" && layout.yaxis2.ticktext;
    if (width > room && written) {
      const ruler = rulerOf(`12px ${layout.template.layout.font.family}`);
      const widest = (labels) => Math.max(...labels.flatMap((label) => readable(label).split("\n")).map((line) => ruler.measureText(line).width));
      layout.yaxis2.ticktext = written.map((label) => label.replace(/ · |(,) /, "$1<br>"));
      const saved = widest(written) - widest(layout.yaxis2.ticktext);
      width -= saved;
      if (saved) height += SECOND_LINE * written.length;
    }
    return { width: Math.round(Math.max(width, room)), height };
  }

  function wrap(text, font, room) {
    const ruler = rulerOf(font);
    const lines = [];
    for (const word of text.match(/[^\s\p{Cc}]{1,48}/gu) ?? []) {
      if (lines.length && ruler.measureText(`${lines.at(-1)} ${word}`).width <= room) lines[lines.length - 1] += ` ${word}`;
      else lines.push(word);
    }
    return lines;
  }

  function addTo(parent, tag, attributes) {
    const element = parent.appendChild(parent.ownerDocument.createElementNS(SVG, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  async function toSvg(shown, edits = editsOf(shown)) {
    const figure = structuredClone({ data: shown.data, layout: shown.layout });
    const { meta, template } = figure.layout;
    const { family, color } = template.layout.font;
    const size = sizeOf(figure, edits);
    const width = Math.round(size.width * PIXELS_PER_MM);
    relabel(figure, edits.labels ?? {});
    const plot = fit(figure, width);
    const scale = width / plot.width;
    if (edits.height) plot.height = Math.round((edits.height * PIXELS_PER_MM) / scale);
    if (figure.layout.title?.text === meta.stamp) delete figure.layout.title;
    const drawn = await Plotly.toImage(figure, { format: "svg", ...plot, imageDataOnly: true });
    // XML allows no control characters, and a user's label may hold one.
    const svg = new DOMParser().parseFromString(drawn.replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, ""), "image/svg+xml").documentElement;
    const parts = [...svg.childNodes];
    const paper = addTo(svg, "rect", { width, fill: "white" });

    let bottom = 2;
    function write(text, fontSize, weight = "normal") {
      for (const line of wrap(text, `${weight} ${fontSize}px ${family}`, width - 2 * MARGIN)) {
        bottom += fontSize + 4;
        addTo(svg, "text", { x: MARGIN, y: bottom, fill: color, "font-family": family, "font-size": fontSize, "font-weight": weight }).textContent = line;
      }
    }
    write(edits.title ?? meta.title, 15, "bold");
    addTo(svg, "g", { transform: `translate(0 ${bottom + 4}) scale(${scale})` }).append(...parts);
    bottom += Math.round(plot.height * scale);
    if (!edits.bare) for (const line of meta.stats.length > 4 ? [meta.stats.join("; ")] : meta.stats) write(line, 12);
    write(meta.stamp, 12, "bold"); // no edit removes a warning
    bottom += MARGIN;

    paper.setAttribute("height", bottom);
    svg.setAttribute("viewBox", `0 0 ${width} ${bottom}`);
    svg.setAttribute("width", `${size.width}mm`);
    svg.setAttribute("height", `${((size.width * bottom) / width).toFixed(2)}mm`);
    return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  }

  async function toPng(svg) {
    const [, ...millimetres] = (await svg.text()).match(/width="([\d.]+)mm" height="([\d.]+)mm"/);
    const [width, height] = millimetres.map((mm) => Math.round((mm / 25.4) * DOTS_PER_INCH));
    const image = new Image();
    await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: URL.createObjectURL(svg) }));
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d", { willReadFrequently: true }), { fillStyle: "white" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(image, 0, 0, width, height);
    URL.revokeObjectURL(image.src);
    const png = await new Promise((done) => canvas.toBlob(done));
    // A canvas writes no resolution. The pHYs chunk holds it in dots per metre, and follows the 33 bytes of the header.
    const chunk = new Uint8Array(21);
    const view = new DataView(chunk.buffer);
    view.setUint32(0, 9);
    chunk.set(new TextEncoder().encode("pHYs"), 4);
    for (const at of [8, 12]) view.setUint32(at, Math.round(DOTS_PER_INCH / 0.0254));
    chunk[16] = 1;
    view.setUint32(17, crc32(chunk.subarray(4, 17)));
    return new Blob([png.slice(0, 33), chunk, png.slice(33)], { type: "image/png" });
  }

  function save(blob, name) {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function download(figure, format) {
    const svg = await toSvg(figure);
    save(format === "png" ? await toPng(svg) : svg, `${figure.layout.meta.name}.${format}`);
  }

  // The figure of the card that holds this button, if it is drawn yet.
  function figureBeside(button) {
    const plot = button?.closest(".card").querySelector(".js-plotly-plot");
    return plot?.layout?.meta && { data: plot.data, layout: plot.layout };
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-image]");
    const figure = figureBeside(button);
    if (figure) download(figure, button.dataset.image);
  });

  // A report carries its figures as data. One at a time, so that the first shows at once.
  (async () => {
    for (const data of document.querySelectorAll("script.figure")) {
      await Plotly.newPlot(data.previousElementSibling, JSON.parse(data.textContent));
      await new Promise((resume) => setTimeout(resume));
    }
    document.body.dataset.drawn = "all";
  })();

  return { WIDTHS, allEdits, crc32, download, editsOf, figureBeside, keepEdits, labelsOf, readable, save, sizeOf, toPng, toSvg };
})();
