// Forms that change something do so through REST, and show its progress and its errors in place.
"use strict";

const actions = (() => {
  const POLL_MILLISECONDS = 400;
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
      request.onerror = () => reject(new Error(
        "The request did not get through. Check that cnskb is running, and choose any file again if it has changed."));
      request.onload = async () => {
        if (request.status < 300) return resolve(request);
        if (request.status === 401) return reject(new Error("You are signed out. Reload the page to sign in."));
        const ours = request.response.type === "application/problem+json";
        reject(new Error(ours ? (await json(request)).detail : `The server answered ${request.status} ${request.statusText}.`));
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

  async function follow(status, id) {
    for (;;) {
      const job = await json(await send(status, "GET", `/api/jobs/${id}`));
      if (job.status === "failed") throw new Error(job.error);
      if (job.status === "done") return job;
      showProgress(status, job.step, job.progress);
      await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    }
  }

  function leave(address, message) {
    if (message) sessionStorage.setItem("flash", message);
    if (address) location.assign(address); else location.reload();
  }

  async function submit(form, status) {
    const [method, address] = form.dataset.api.split(" ");
    const fields = [...new FormData(form)].filter(([, value]) => value instanceof File ? value.name : value);
    const files = new FormData();
    for (const field of fields) files.append(...field);
    const body = { files, json: JSON.stringify(Object.fromEntries(fields)) }[form.dataset.body];
    const request = await send(status, method, body ? address : `${address}?${new URLSearchParams(fields)}`, body);
    const answer = await json(request);
    if (request.status === 202) await follow(status, answer.id);
    leave(form.dataset.then?.replace("{subject}", encodeURIComponent(answer.subject)), answer.effect ?? form.dataset.done);
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.dataset.api) return;
    event.preventDefault();
    if (!form.dataset.confirm || confirm(form.dataset.confirm)) busy(form, (status) => submit(form, status));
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

  for (const zone of document.querySelectorAll(".drop")) {
    const input = zone.querySelector("input");
    zone.ondragover = (event) => { event.preventDefault(); zone.classList.add("over"); };
    zone.ondragleave = () => zone.classList.remove("over");
    zone.ondrop = (event) => {
      event.preventDefault();
      zone.classList.remove("over");
      if (event.dataTransfer.files.length > 1) {
        return busy(input.form, () => { throw new Error("Drop one file at a time. One file may hold many samples."); });
      }
      input.files = event.dataTransfer.files;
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

  const message = sessionStorage.getItem("flash");
  sessionStorage.removeItem("flash");
  if (message) Object.assign(document.getElementById("flash"), { textContent: message, hidden: false }).scrollIntoView({ block: "center" });

  return { busy, send, json, leave };
})();
