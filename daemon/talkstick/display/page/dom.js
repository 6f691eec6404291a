// Writing to the page.

export const $ = (id) => document.getElementById(id);
export const cloneTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

/** Text always goes in as text, and only when it differs, so that nothing is drawn again for nothing. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setAttribute(element, attribute, value) {
  if (element.getAttribute(attribute) !== String(value)) element.setAttribute(attribute, value);
}

/** Give `parent` one copy of a template for each item, and have `fill` draw it. */
export function repeat(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, index) => fill(parent.children[index] ?? parent.appendChild(cloneTemplate(template)), item));
}

/** A length that the style sheet gives this element, in whole pixels. */
export const pixels = (element, name) => Math.ceil(Number.parseFloat(getComputedStyle(element).getPropertyValue(name)));

/** The largest whole number in the range that `fits`, or null. `fits` is called last with it, or with `least`. */
export function largest(least, most, fits) {
  if (fits(Math.max(least, most))) return Math.max(least, most);
  let [good, bad] = [least, most];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (fits(middle)) good = middle;
    else bad = middle;
  }
  return fits(good) ? good : null;
}

/** Set the largest font size, from the element's `--least` to its `--most`, at which `fits` holds. */
export function fitText(element, fits) {
  return largest(pixels(element, "--least"), pixels(element, "--most"), (size) => {
    element.style.fontSize = `${size}px`;
    return fits();
  });
}
