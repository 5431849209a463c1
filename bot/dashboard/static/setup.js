// GitHub takes an organisation's manifest at another address than a person's.
document.querySelector("form")?.addEventListener("submit", ({ target: form }) => {
  const name = form.elements.organisation.value.trim().replace("@", "");
  const owner = name ? `/organizations/${encodeURIComponent(name)}` : "";
  form.action = `${form.dataset.github}${owner}/settings/apps/new${new URL(form.action).search}`;
});
