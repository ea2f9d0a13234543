import { computed, signal } from "@preact/signals";
import { storedText } from "./data/storage.ts";
import { Button } from "./ui/button.tsx";

const stored = storedText("localStorage", "theme");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const system = signal(prefersDark.matches ? "dark" : "light");
/** Empty while the theme follows the system. */
const chosen = signal(stored.get());
const other = computed(() => ((chosen.value || system.value) === "dark" ? "light" : "dark"));

prefersDark.addEventListener("change", ({ matches }) => {
  system.value = matches ? "dark" : "light";
});
chosen.subscribe((theme) => {
  document.documentElement.dataset.theme = theme;
});

function toggle() {
  // Choosing what the system has goes back to following it.
  chosen.value = other.value === system.value ? "" : other.value;
  stored.set(chosen.value);
}

export function ThemeButton() {
  const icon = other.value === "light" ? "sun" : "moon";
  return <Button look="quiet" icon={icon} aria-label={`Use the ${other.value} theme`} onClick={toggle} />;
}
