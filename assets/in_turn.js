// Figures and grids in view are drawn at once. The others follow one to a frame, the nearest first, so the page answers meanwhile.
(() => {
  const waiting = new Map();
  let scheduled = false;

  function distanceFromView(box) {
    const { top, bottom } = box.getBoundingClientRect();
    return Math.max(0, top - innerHeight, -bottom);
  }

  function schedule() {
    if (scheduled || !waiting.size) return;
    scheduled = true;
    requestAnimationFrame(() => setTimeout(drawNearest));
  }

  function drawNearest() {
    scheduled = false;
    const [nearest] = [...waiting.keys()].sort((one, other) => distanceFromView(one) - distanceFromView(other));
    waiting.get(nearest)?.();
    waiting.delete(nearest);
    schedule();
  }

  function InTurn({ children, height }) {
    const [due, setDue] = React.useState(false);
    const ref = React.useRef();
    React.useLayoutEffect(() => {
      const box = ref.current;
      if (!distanceFromView(box)) return setDue(true);
      waiting.set(box, () => setDue(true));
      schedule();
      return () => waiting.delete(box);
    }, []);
    return React.createElement("div", { ref, style: { height }, className: due ? "in-turn" : "in-turn waiting" }, due && children);
  }

  window.markerlab = { InTurn };
})();
