import { render } from "preact";
import { resumeSession, suspendSession } from "./data/session.ts";
import { finishSignOn, isBackFromIssuer } from "./data/single-sign-on.ts";
import { Shell } from "./shell.tsx";
import { Loading } from "./ui/notices.tsx";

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

if (isBackFromIssuer()) {
  render(<Loading what="your session" />, document.body);
  await finishSignOn();
}
render(<Shell />, document.body);
