// Light or dark: by the last tap on this screen, else by the address, else as the system has it.
// Not a module, so that it runs before anything is drawn.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const asked = new URLSearchParams(location.search).get("theme");
  // A tap holds for the address at which it was made, so a kiosk that is set up anew obeys.
  const key = asked ? `theme instead of ${asked}` : "theme";
  let storage = null;
  try {
    storage = localStorage;
  } catch {} // Another site's frame may have none.
  let chosen = storage?.getItem(key) ?? asked;

  const apply = () => {
    root.dataset.theme = ["light", "dark"].includes(chosen) ? chosen : system.matches ? "dark" : "light";
  };
  apply();
  system.addEventListener("change", apply);
  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    storage?.setItem(key, chosen);
    apply();
  });
}
