// How long each held call has waited. The server says how long it was, so the two clocks need not agree.

import { $$, each } from "./page.js";

function tell(element) {
  const seconds = Math.floor((performance.now() - element.since) / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  element.textContent = hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

each("[data-waited]", (element) => {
  element.since = performance.now() - Number(element.dataset.waited);
  tell(element);
});
setInterval(() => $$("[data-waited]").forEach(tell), 1000);

// In a narrow window the inspector is below the transcript.
each("[data-held]", (heading) => requestAnimationFrame(() => heading.closest("#inspector").scrollIntoView({ block: "nearest" })));
