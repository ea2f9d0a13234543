import { Cell, useCell } from "./data/cell.ts";
import { Button } from "./ui/button.tsx";

const THEME_KEY = "flyte-apps.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = new Cell(false);

function applyTheme(): void {
  const chosen = localStorage.getItem(THEME_KEY);
  document.documentElement.dataset.theme = chosen ?? "";
  isDark.value = chosen ? chosen === "dark" : systemDark.matches;
}
applyTheme();
systemDark.addEventListener("change", applyTheme);

export function ThemeButton() {
  const dark = useCell(isDark);
  const other = dark ? "light" : "dark";
  function toggle() {
    // Choosing what the system has goes back to following it.
    if (dark === systemDark.matches) localStorage.setItem(THEME_KEY, other);
    else localStorage.removeItem(THEME_KEY);
    applyTheme();
  }
  return <Button look="quiet" icon={dark ? "sun" : "moon"} aria-label={`Use the ${other} theme`} onClick={toggle} />;
}
