// The search page's URL follows its form, so that Back from a hit finds the same hits.

import { on } from "./page.js";

on("input", "#search", (form) => {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState({}, "", `?${new URLSearchParams(filled)}`);
});
