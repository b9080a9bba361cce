// The gene look-up's options come filtered from the server, which also knows each gene's other names.
window.dashMantineFunctions = Object.assign(window.dashMantineFunctions || {}, { everyOption: ({ options }) => options });
