// Keys and a run's progress. Every page works without this.
"use strict";

// A key opens a link or chooses a field. Only Y and N save anything, so a key that is held down counts once.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Escape") {
    document.querySelector(".menu[open]")?.removeAttribute("open");
    if (typing) event.target.blur();
  }
  if (event.key === "Enter" && event.target.matches(".decision select")) {
    event.preventDefault();
    event.target.form.querySelector(".primary").click();
  }
  if (typing || event.repeat && /^[yn]$/i.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (target) {
    event.preventDefault();
    target.focus();
    target.click();
    target.form?.querySelector(`[data-for="${CSS.escape(target.value)}"] [data-needed]`)?.focus();
    target.closest("details[open]")?.querySelector("textarea")?.focus();
  } else if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    const current = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
    rows[Math.max(0, current + (key === "j" ? 1 : -1))]?.focus();
  }
});

// What a status needs is required only while it is chosen, and the reason for one is seldom that for the next.
document.querySelector(".decision")?.addEventListener("change", ({ target, currentTarget: form }) => {
  if (target.name !== "status") return;
  for (const field of form.querySelectorAll("[data-needed]")) field.required = field.checkVisibility();
  if (form.reason.value === form.reason.dataset.saved) form.reason.value = "";
});

// Words typed into one of a patient's forms are not lost unasked to another form, or to a link.
const unsaved = new Set();
document.addEventListener("input", ({ target }) => target.closest(".decision, .log, .correct") && unsaved.add(target.form));
document.addEventListener("submit", ({ target }) => unsaved.delete(target));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.parentElement.querySelector("[role=status]").textContent = "Copied.";
  });
}

function countDown() {
  for (const clock of document.querySelectorAll(".countdown")) {
    const minutes = Math.floor((new Date(clock.dateTime) - Date.now()) / 60000);
    if (minutes < 0) clock.textContent = "Window closed";
    else if (minutes < 48 * 60) clock.textContent = `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
  }
}
setInterval(countDown, 30000);

for (const form of document.querySelectorAll("[data-slow]")) {
  form.addEventListener("submit", (event) => event.submitter?.setAttribute("aria-busy", "true"));
}

async function follow(banner, untouched) {
  const response = await fetch(banner.dataset.progress, { redirect: "error" });
  const run = await response.json();
  if (run) {
    if (run.patients) Object.assign(banner.querySelector("progress"), { max: run.patients, value: run.finished });
    setTimeout(follow, 1000, banner, untouched);
  } else if (untouched()) {
    location.reload();
  } else {
    banner.querySelector("progress").remove();
    banner.querySelector("[role=status]").textContent = "Screening has ended.";
  }
}

for (const banner of document.querySelectorAll("[data-progress]")) {
  let touched = false;
  for (const kind of ["input", "keydown"]) document.addEventListener(kind, () => (touched = true));
  follow(banner, () => !touched);
}
