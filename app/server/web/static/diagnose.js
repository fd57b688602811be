// The Diagnose page. The file stays in the browser, and is sent again to save or store its report.
"use strict";

(() => {
  const form = document.getElementById("diagnose"), { file: chooser, pasted } = form.elements;
  const result = document.getElementById("result"), chosen = document.getElementById("chosen");
  let shown; // What the report on the page was made from, whatever the form holds by now.

  function question() {
    const file = chooser.files[0] ?? (pasted.value.trim() && new File([pasted.value], "pasted.tsv"));
    if (!file) throw new Error("Choose a file or paste its values, or try the example.");
    const fields = [...new FormData(form)].filter(([name]) => name === "task" || name === "second_opinion");
    return { file, fields };
  }

  function post(status, address, { file, fields }, more = {}) {
    const body = new FormData();
    body.append("file", file);
    return actions.send(status, "POST", `${address}?${new URLSearchParams([...fields, ...Object.entries(more)])}`, body);
  }

  async function show(place, request) {
    place.innerHTML = await request.response.text();
    widgets.enhance(place);
    place.scrollIntoView();
    place.querySelector("h2").focus({ preventScroll: true });
  }

  function download(request) {
    const name = decodeURIComponent(request.getResponseHeader("Content-Disposition").split("''")[1]);
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(request.response), download: name });
    link.click();
    setTimeout(URL.revokeObjectURL, 60_000, link.href);
  }

  async function diagnose(status) {
    // An earlier report must never stand under another file's name, or under an error.
    result.replaceChildren();
    chosen.replaceChildren();
    const asked = shown = question(), answer = await post(status, "/diagnose", asked);
    if (asked === shown) await show(result, answer);
  }

  async function tryExample(status) {
    const example = new DataTransfer();
    example.items.add(new File([(await actions.send(status, "GET", "/api/example")).response], "example.tsv"));
    chooser.files = example.files;
    pasted.value = "";
    await diagnose(status);
  }

  const steps = {
    async row(status, row) {
      const asked = shown, answer = await post(status, "/diagnose", asked, { row });
      if (asked === shown) await show(chosen, answer);
    },
    save: async (status, row) => download(await post(status, "/diagnose/report", shown, row ? { row } : {})),
    everyField: async (status) => download(await post(status, "/api/diagnose", shown, { format: "tsv" })),
    async store(status) {
      const { items } = await actions.json(await post(status, "/api/samples", shown));
      if (items.length === 1) actions.leave(`/samples/${items[0].id}`, "The sample is stored, with its relations in the graph.");
      else actions.leave("/samples?study=posted", `${items.length} samples are stored, with their relations in the graph.`);
    },
  };

  document.addEventListener("click", ({ target }) => {
    if (target.dataset.back) {
      chosen.replaceChildren();
      result.querySelector(`[data-row="${target.dataset.back}"]`).focus();
    }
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
  if (new URLSearchParams(location.search).has("example")) actions.busy(form, tryExample);
})();
