// The Diagnose page. The file stays in the browser, and is sent again for each step: to open, save or store a report.
// Each report has an entry in the browser's history, whose state names the kept form and the row that is open.
"use strict";

(() => {
  const form = document.getElementById("diagnose"), { file: chooser, pasted } = form.elements;
  const result = document.getElementById("result"), chosen = document.getElementById("chosen");
  let shown; // What the report on the page was made from, whatever the form holds by now.

  function question() {
    const files = chooser.files.length ? [...chooser.files] : pasted.value.trim() ? [new File([pasted.value], "pasted.tsv")] : [];
    if (!files.length) throw new Error("Choose a file or paste its values, or try the example.");
    const fields = new FormData(form);
    for (const name of ["file", "pasted"]) fields.delete(name);
    for (const file of files) fields.append("file", file);
    return fields;
  }

  function post(status, address, { fields }, more = []) {
    const body = new FormData(), parameters = new URLSearchParams(more);
    for (const [name, value] of fields) (value instanceof File ? body : parameters).append(name, value);
    return actions.send(status, "POST", `${address}?${parameters}`, body);
  }

  async function show(status, place, asked, more) {
    const html = await (await post(status, "/diagnose", asked, more)).response.text();
    if (asked !== shown) return;
    place.innerHTML = html;
    plots.enhance(place);
    tables.enhance(place);
    place.scrollIntoView();
    place.querySelector("h2").focus({ preventScroll: true });
    // Where Back could not return to the report, links leave it open.
    if (!await asked.isKept) for (const link of place.querySelectorAll("a[href]:not([download])")) link.target = "_blank";
  }

  // An earlier report must never stand under another file's name, or under an error.
  function clear() {
    shown = undefined;
    result.replaceChildren();
    chosen.replaceChildren();
  }

  async function diagnose(status) {
    clear();
    const fields = question(), id = `/kept/${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
    const address = `/diagnose?${new URLSearchParams({ task: fields.get("task") })}`;
    history[history.state ? "pushState" : "replaceState"]({ id }, "", address);
    shown = { id, fields, isKept: kept.put(id, fields) };
    await show(status, result, shown);
  }

  async function tryExample(status) {
    const example = new DataTransfer();
    example.items.add(new File([(await actions.send(status, "GET", "/api/example")).response], "example.tsv"));
    chooser.files = example.files;
    pasted.value = "";
    await diagnose(status);
  }

  // Shows what the present entry of the history stands for.
  async function restore(status) {
    const { id, row, top } = history.state ?? {}, opened = chosen.querySelector("[data-back]")?.dataset.back;
    chosen.replaceChildren();
    if (id !== shown?.id) {
      clear();
      form.reset();
      const fields = id && await kept.get(id);
      if (!fields || id !== history.state?.id) return;
      form.elements.task.value = fields.get("task");
      await show(status, result, shown = { id, fields, isKept: true });
    }
    if (row) await show(status, chosen, shown, { row });
    else result.querySelector(`[data-row="${opened}"]`)?.focus({ preventScroll: true });
    if (top !== undefined) scrollTo({ top });
  }

  function download(request) {
    tables.download(request.response, decodeURIComponent(request.getResponseHeader("Content-Disposition").split("''")[1]));
  }

  const steps = {
    async row(status, row) {
      const { id } = shown;
      await show(status, chosen, shown, { row });
      if (id === shown?.id) history.pushState({ id, row }, "");
    },
    save: async (status, row) => download(await post(status, "/diagnose/report", shown, row ? { row } : {})),
    everyField: async (status) => download(await post(status, "/api/diagnose", shown, { format: "tsv" })),
    store: (status) => store(status).catch((error) => error.status === 409 ? askForNames(status, error) : Promise.reject(error)),
  };

  async function store(status, more = [], samples = 0) {
    const { id } = shown, { items } = await actions.json(await post(status, "/api/samples", shown, more));
    kept.forget(id); // From now on the report is the stored sample's, and ends with it.
    const skipped = samples > items.length ? ` Skipped, since the name is taken: ${samples - items.length}.` : "";
    if (items.length === 1) actions.leave(`/samples/${items[0].id}`, `The sample is stored, with its relations in the graph.${skipped}`);
    else actions.leave("/samples?study=posted", `${items.length} samples are stored, with their relations in the graph.${skipped}`);
  }

  async function askForNames(status, refusal) {
    const place = result.querySelector("[data-names]");
    place.innerHTML = await (await post(status, "/diagnose/names", shown)).response.text();
    const names = place.querySelector("form"), fields = [...names.querySelectorAll("[data-old]")];
    if (!fields.length) {
      place.replaceChildren();
      throw refusal;
    }
    fields[0].select();
    names.onsubmit = (event) => {
      event.preventDefault();
      const changed = fields.filter(({ value, dataset }) => value !== dataset.old).map(({ value, dataset }) => ["name", `${dataset.old}=${value}`]);
      actions.busy(names.closest(".report"), (status) => store(status, [...changed, ["skip_taken", true]], names.elements.samples.value));
    };
  }

  document.addEventListener("click", ({ target }) => {
    if (history.state) history.replaceState({ ...history.state, top: scrollY }, "");
    if (target.dataset.back) history.back();
    const step = target.matches(".report button") && Object.keys(steps).find((name) => name in target.dataset);
    if (step) actions.busy(target.closest(".report"), (status) => steps[step](status, target.dataset[step]));
  });

  form.onsubmit = (event) => {
    event.preventDefault();
    actions.busy(form, diagnose);
  };
  chooser.onchange = () => {
    pasted.value = "";
    if (chooser.files.length) form.requestSubmit();
  };
  pasted.oninput = () => { chooser.value = ""; };
  document.getElementById("example").onclick = () => actions.busy(form, tryExample);
  // The skip link makes an entry too, which has no state and leaves the report as it is.
  addEventListener("popstate", ({ state }) => state ? actions.busy(form, restore) : history.replaceState(shown && { id: shown.id }, ""));
  if (history.state) actions.busy(form, restore);
  else if (new URLSearchParams(location.search).has("example")) actions.busy(form, tryExample);
})();
