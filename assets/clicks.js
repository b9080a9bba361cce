// The second click of a double click would launch a second run, or make a second link.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button.button")) event.stopPropagation();
  },
  true,
);
