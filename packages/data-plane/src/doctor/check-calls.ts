import type { Finding, Installation } from "./check.ts";

export function checkCalls({ settings }: Installation): Finding[] {
  const { tenants, callGateway } = settings;
  if (!tenants.enabled || !tenants.network.enabled || callGateway) return [];
  return [
    {
      level: "warn",
      subject: "calls between apps",
      message: "there is no gateway for them, and tenants' network policies close every other way",
      fix: "set internalApps.callGateway as docs/calls-between-apps.md describes",
    },
  ];
}
