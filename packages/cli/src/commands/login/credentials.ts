import { type Credentials, isTokenShaped } from "@flyte-apps/client";
import { SetupError } from "@flyte-apps/shared";
import { LoginFile } from "./login-file.ts";

export function fixedToken(token: string): Credentials {
  if (token && !isTokenShaped(token)) throw new SetupError("the token must be ASCII characters, without spaces");
  return { token: () => token, renew: async () => false };
}

/** What `flyte-apps login` stored for this server, if anything. `check` throws if the server refuses a token. */
export async function storedLogin(serverUrl: string, check: (token: string) => Promise<unknown>): Promise<Credentials> {
  const file = new LoginFile(serverUrl);
  let login = await file.read();
  return {
    token: () => login?.token ?? "",
    async renew(refused) {
      if (!login) return false;
      const { renewLogin } = await import("@flyte-apps/client/issuer");
      login = await file.replace(async () => {
        // Another command may have renewed it meanwhile.
        const stored = await file.read();
        return stored?.token === refused ? renewLogin(stored) : stored;
      });
      if (!login) throw new SetupError(`your login to ${serverUrl} has ended. Run \`flyte-apps login\` again.`);
      await check(login.token);
      return true;
    },
  };
}
