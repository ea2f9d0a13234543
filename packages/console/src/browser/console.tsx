import { render } from "preact";
import { resumeSession, suspendSession } from "./data/session.ts";
import { Shell } from "./shell.tsx";

render(<Shell />, document.body);

// The browser may freeze the page and show it again after Back. Frozen, it must hold no token, data or connection.
addEventListener("pagehide", () => {
  render(null, document.body);
  suspendSession();
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  resumeSession();
  render(<Shell />, document.body);
});
