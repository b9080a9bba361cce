// The gene look-up's options come filtered from the server, which also knows each gene's other names.
window.dashMantineFunctions = Object.assign(window.dashMantineFunctions || {}, { everyOption: ({ options }) => options });

// They also come too late for the list to mark its first one, which Enter should pick.
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || target.id !== "gene-look-up") return;
  const list = document.getElementById(target.getAttribute("aria-controls"));
  if (!list?.querySelector("[data-combobox-selected]")) list?.querySelector("[role=option]")?.click();
});
