// A selector engine that keeps an element only if a person could see it, in a page of the given origin.
// Playwright's own test lets transparent, off-screen and clipped elements pass. This runs in an isolated
// world, so the page's scripts can't replace what it calls.
({
  queryAll(element, origin) {
    if (location.origin !== origin || !(element instanceof Element)) return [];
    if (getComputedStyle(element).display === "contents") {
      return [...element.children].some((child) => this.queryAll(child, origin).length) ? [element] : [];
    }
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return [];
    let { left, top, right, bottom } = element.getBoundingClientRect();
    let inner = element;
    for (let outer = element.parentElement; outer && outer !== document.body; outer = outer.parentElement) {
      const style = getComputedStyle(outer);
      const position = getComputedStyle(inner).position;
      if (position === "fixed") break;
      if (position === "absolute" && style.position === "static") continue;
      inner = outer;
      // What can be scrolled to counts as shown.
      const box = outer.getBoundingClientRect();
      if (/auto|scroll/.test(style.overflowX)) [left, right] = [box.left, box.right];
      if (/auto|scroll/.test(style.overflowY)) [top, bottom] = [box.top, box.bottom];
      if (/hidden|clip/.test(style.overflowX)) [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
      if (/hidden|clip/.test(style.overflowY)) [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
    }
    const [width, height] = [right - left, bottom - top];
    const hasArea = Math.min(width, height) > 0 && Math.max(width, height) > 1;
    const [x, y] = [scrollX + document.body.scrollLeft, scrollY + document.body.scrollTop];
    return hasArea && right + x > 0 && bottom + y > 0 ? [element] : [];
  },
  query(element, origin) {
    return this.queryAll(element, origin)[0] ?? null;
  },
})
