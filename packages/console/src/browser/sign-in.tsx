import { NO_CLIENT } from "@flyte-apps/client/issuer";
import { useEffect, useState } from "preact/hooks";
import { api, signIn } from "./data/api.ts";
import { session } from "./data/session.ts";
import { leaveForIssuer, signOnProblem } from "./data/single-sign-on.ts";
import { useAction } from "./data/use-task.ts";
import { Button } from "./ui/button.tsx";
import { Dialog } from "./ui/dialog.tsx";
import { Field } from "./ui/field.tsx";
import { Problem } from "./ui/notices.tsx";

/** Covers the page and does not replace it, so that a half-filled form outlives a token that expires. */
export function SignIn() {
  const [token, setToken] = useState("");
  // Undefined without an issuer, and empty if the operator has named no client there.
  const [clientId, setClientId] = useState<string>();
  useEffect(() => {
    api.auth.getPublicClientConfig({}).then(
      (config) => setClientId(config.clientId),
      () => {},
    );
  }, []);
  return (
    <Dialog title="Sign in to Flyte Apps" verb="Sign in" look="cover" onConfirm={() => signIn(token)}>
      <img src="assets/icon.svg" alt="" />
      <p class="muted">{whyAsked(!!clientId)}</p>
      {clientId && <SingleSignOn />}
      <Field
        label="Token"
        kind="secret"
        required
        hint={`Kept for this browser tab only. ${clientId === "" ? NO_CLIENT : ""}`}
        value={token}
        onChange={setToken}
      />
    </Dialog>
  );
}

function whyAsked(hasIssuer: boolean): string {
  if (session.value.login) return "Your session has ended.";
  if (session.value.token) return "The server no longer accepts your token.";
  return hasIssuer ? "This server needs to know who you are." : "This server needs a bearer token.";
}

function SingleSignOn() {
  const { busy, error, run } = useAction();
  return (
    <div class="single-sign-on stack">
      <Button look="primary" aria-busy={busy} onClick={() => run(leaveForIssuer)}>
        Use single sign-on
      </Button>
      <Problem error={error ?? signOnProblem.value} />
      <small>or paste a token</small>
    </div>
  );
}
