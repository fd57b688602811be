// Forms that change something do so through REST, and show its progress and its errors in place.
"use strict";

const actions = (() => {
  const POLL_MILLISECONDS = 400, REFUSALS = [401, 403, 404];
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function showProgress(status, step, share) {
    if (!status.querySelector("progress")) {
      status.replaceChildren(element("progress", { ariaLabel: "Progress" }), element("span", { className: "muted small" }));
    }
    const [bar, words] = status.children;
    if (share) bar.value = share; else bar.removeAttribute("value");
    if (words.textContent !== step) words.textContent = step;
  }

  // XMLHttpRequest, because fetch cannot tell how much of a file has been sent.
  function send(status, method, address, body) {
    return new Promise((resolve, reject) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
      request.open(method, address);
      if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
      request.upload.onprogress = ({ loaded, total }) =>
        loaded < total ? showProgress(status, "Sending", loaded / total) : showProgress(status, "Working");
      const fail = (message) => reject(Object.assign(new Error(message), { status: request.status }));
      request.onerror = () =>
        fail("The request did not get through. Check that cnskb is running, and choose any file again if it has changed.");
      request.onload = async () => {
        if (request.status < 300) return resolve(request);
        if (request.status === 401) return fail("You are signed out. Reload the page to sign in.");
        const ours = request.response.type === "application/problem+json";
        fail(ours ? (await json(request)).detail : `The server answered ${request.status} ${request.statusText}.`);
      };
      request.send(body);
    });
  }

  const json = async (request) => JSON.parse(await request.response.text() || "{}");

  // Runs the work with the buttons in `scope` switched off.
  async function busy(scope, work) {
    const status = scope.querySelector(".status"), focused = document.activeElement;
    const buttons = scope.querySelectorAll(".actions button, .danger");
    for (const button of buttons) button.disabled = true;
    showProgress(status, "Working");
    try {
      await work(status);
      status.replaceChildren();
    } catch (error) {
      status.replaceChildren(element("p", { className: "notice error", role: "alert", textContent: error.message }));
      status.scrollIntoView({ block: "nearest" });
    }
    for (const button of buttons) button.disabled = false;
    if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  }

  // The job goes on whatever happens to the network or a proxy, so only a refusal ends the wait.
  async function follow(status, id) {
    for (;;) {
      const job = await send(status, "GET", `/api/jobs/${id}`).then(json).catch((error) => {
        if (REFUSALS.includes(error.status)) throw error;
        return { step: "Waiting for the server to answer" };
      });
      if (job.status === "failed") throw new Error(job.error);
      if (job.status === "done") return job;
      showProgress(status, job.step, job.progress);
      await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    }
  }

  // The next page shows the message above the element whose id is `shows`, or else at its top.
  function leave(address, message, shows) {
    if (message) {
      sessionStorage.setItem("flash", JSON.stringify({ message, shows }));
      if (!address) history.scrollRestoration = "manual";
    }
    if (address) location.assign(address); else location.reload();
  }

  // As JSON, a field that is marked `data-list` gathers its values, each of which may be several between tabs.
  function asObject(form, fields) {
    const lists = new Set([...form.elements].filter((field) => "list" in field.dataset).map(({ name }) => name)), body = {};
    for (const [name, value] of fields) body[name] = lists.has(name) ? [...new Set([...body[name] ?? [], ...value.split("\t")])] : value;
    return body;
  }

  // The form's `data-` attributes say what to send (api, body, json, omit), what to ask first (confirm) and what
  // follows (saves, erases, then, done, shows). Its button's override them.
  async function submit(form, settings, status) {
    const [method, address] = settings.api.split(" ");
    const fields = [...new FormData(form)].filter(([name, value]) => name !== settings.omit && (value instanceof File ? value.name : value));
    const files = new FormData();
    for (const field of fields) files.append(...field);
    const values = asObject(form, fields), body = { files, json: settings.json ?? JSON.stringify(values) }[settings.body];
    if (settings.confirm && !confirm(settings.confirm.replace("{count}", values.samples?.length ?? "{count}"))) return;
    const request = await send(status, method, body ? address : `${address}?${new URLSearchParams(fields)}`, body);
    if (settings.saves) return tables.download(request.response, settings.saves);
    if ("erases" in settings) await kept.forgetAll();
    const answer = await json(request);
    // A job's notes on a file are not stored, so this is the only time to show them.
    const { notes = [] } = request.status === 202 ? await follow(status, answer.id) : {};
    const then = settings.then?.replace("{name}", () => encodeURIComponent(values.name.trim()));
    leave(then, [answer.effect ?? settings.done, ...notes].join("\n"), settings.shows?.replace("{task}", () => answer.task));
  }

  document.addEventListener("submit", (event) => {
    const form = event.target, settings = { ...form.dataset, ...event.submitter?.dataset };
    if (!settings.api) return;
    event.preventDefault();
    busy(form, async (status) => {
      // With no box ticked, REST would take its default, which is not what was asked for.
      const empty = [form, ...form.elements].find(({ dataset, elements }) => dataset.required && ![...elements].some(({ checked }) => checked));
      if (empty) throw new Error(empty.dataset.required);
      await submit(form, settings, status);
    });
  });

  // Reloading would lose a form that is being filled in or sent.
  let inUse = false;
  for (const type of ["input", "change", "submit"]) document.addEventListener(type, () => { inUse = true; });
  for (const notice of document.querySelectorAll("[data-job]")) {
    busy(notice, async (status) => {
      await follow(status, notice.dataset.job);
      if (inUse) notice.append("Done. Reload the page to see it."); else leave();
    });
  }

  // A dropped folder's files, each named by its path, from which the server names the samples.
  async function filesIn(entry) {
    if (entry.isFile) return [new File([await new Promise((...ends) => entry.file(...ends))], entry.fullPath.slice(1))];
    const reader = entry.createReader(), entries = [];
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) entries.push(...some);
    // Reads and a quantifier's logs would only lengthen the upload.
    const results = entries.filter(({ name }) => /^(quant\.(genes\.)?sf|abundance\.tsv)/.test(name));
    const wanted = results.length ? results : entries.filter(({ name }) => !/^\.|\.(bam|cram|f(ast)?q)(\.gz)?$/.test(name));
    wanted.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    return (await Promise.all(wanted.map(filesIn))).flat();
  }

  for (const zone of document.querySelectorAll(".drop")) {
    const input = zone.querySelector("input");
    zone.ondragover = (event) => { event.preventDefault(); zone.classList.add("over"); };
    zone.ondragleave = () => zone.classList.remove("over");
    zone.ondrop = async (event) => {
      event.preventDefault();
      zone.classList.remove("over");
      let { files } = event.dataTransfer;
      const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
      if (entries.some(({ isDirectory }) => isDirectory)) {
        const found = new DataTransfer();
        for (const file of (await Promise.all(entries.map(filesIn))).flat()) found.items.add(file);
        ({ files } = found);
      }
      if (files.length > 1 && !input.multiple) {
        return busy(input.form, () => { throw new Error("Drop only one file here."); });
      }
      input.files = files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    };
  }

  // Filling the last of a repeating field offers another.
  document.addEventListener("input", ({ target }) => {
    if (!("repeats" in target.dataset)) return;
    const another = target.parentElement.cloneNode(true);
    another.querySelector("input").value = "";
    delete target.dataset.repeats;
    target.parentElement.after(another);
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event, modified = event.ctrlKey || event.metaKey;
    if (key === "Enter" && modified && target.matches("textarea")) target.form.requestSubmit();
    if (key === "/" && !modified && !target.matches("input, textarea, select")) {
      event.preventDefault();
      document.getElementById("search")?.focus();
    }
  });

  // What was just asked for or done comes into view, wherever on the page it is.
  const { message, shows } = JSON.parse(sessionStorage.getItem("flash")) ?? {}, flash = document.getElementById("flash");
  sessionStorage.removeItem("flash");
  if (message) {
    const outcome = document.getElementById(shows);
    outcome?.before(flash);
    Object.assign(flash, { textContent: message, hidden: false });
    if (outcome) flash.scrollIntoView(); else scrollTo(0, 0);
    addEventListener("pageshow", () => setTimeout(() => { history.scrollRestoration = "auto"; }));
  } else if (performance.getEntriesByType("navigation")[0].type !== "back_forward") {
    document.querySelector("[data-answer]")?.scrollIntoView();
  }

  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  }

  if (location.pathname === "/sign-in") kept.forgetAll();

  return { busy, send, json, leave };
})();
