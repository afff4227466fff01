// Keys and a run's progress. Every page works without this.
"use strict";

// A key opens a link or chooses a field. Only Y and N save anything, so a key that is held down counts once.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Escape") {
    document.querySelector(".menu[open]")?.removeAttribute("open");
    if (typing) event.target.blur();
  }
  if (typing || event.repeat && /^[yn]$/i.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (target) {
    event.preventDefault();
    target.focus();
    target.click();
    target.form?.querySelector(`[data-needed-for="${CSS.escape(target.value)}"]`)?.focus();
  } else if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    const current = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
    rows[Math.max(0, current + (key === "j" ? 1 : -1))]?.focus();
  }
});

// The reason for one status is seldom the reason for the next.
document.querySelector(".decision")?.addEventListener("change", ({ target, currentTarget: form }) => {
  if (target.name !== "status") return;
  for (const field of form.querySelectorAll("[data-needed-for]")) {
    field.required = field.dataset.neededFor === target.value;
    if (!field.required && form.matches(".as-saved") && field.value === field.defaultValue) field.value = "";
  }
});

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
